//! The minimum of a smooth function, by the limited-memory BFGS method.

use super::simd::{add_scaled, dot};

/// A function whose Hessian is about twice the identity. It stands at one point at a time, and first at the origin.
pub trait Objective {
    fn move_to(&mut self, point: &[f64]);

    fn value(&self) -> f64;

    fn gradient(&self) -> Vec<f64>;
}

/// Moves the objective until the fall that seems to be left is less than `tolerance` of its value, and returns that fall.
pub fn minimise(objective: &mut impl Objective, tolerance: impl Fn(f64) -> f64) -> f64 {
    const MOST_STEPS: usize = 50;
    let mut gradient = objective.gradient();
    let mut point = vec![0.0; gradient.len()];
    // Each step taken, with the change of the gradient over it.
    let mut history: Vec<(Vec<f64>, Vec<f64>)> = Vec::new();
    for _ in 0..MOST_STEPS {
        let mut step = newton_step(&gradient, &history);
        let left = -0.5 * dot(&gradient, &step);
        if left < tolerance(objective.value()) {
            return left;
        }
        if !step_down(objective, &mut point, &mut step) {
            break;
        }
        let next = objective.gradient();
        let change: Vec<f64> = next.iter().zip(&gradient).map(|(new, old)| new - old).collect();
        if dot(&step, &change) > 0.0 {
            history.push((step, change));
        }
        gradient = next;
    }
    0.0
}

/// Takes a step, which is shortened until the value falls. If it never does, the objective stays where it was.
fn step_down(objective: &mut impl Objective, point: &mut Vec<f64>, step: &mut [f64]) -> bool {
    const MOST_TRIES: usize = 8;
    let value = objective.value();
    for _ in 0..MOST_TRIES {
        let mut next = point.clone();
        add_scaled(&mut next, 1.0, step);
        objective.move_to(&next);
        if objective.value() < value {
            *point = next;
            return true;
        }
        step.iter_mut().for_each(|part| *part *= 0.3);
    }
    objective.move_to(point);
    false
}

/// Minus the gradient, times the inverse Hessian that the history implies (Nocedal's two loops).
fn newton_step(gradient: &[f64], history: &[(Vec<f64>, Vec<f64>)]) -> Vec<f64> {
    let mut direction: Vec<f64> = gradient.iter().map(|part| -part).collect();
    let mut weights = Vec::with_capacity(history.len());
    for (step, change) in history.iter().rev() {
        let weight = dot(step, &direction) / dot(step, change);
        add_scaled(&mut direction, -weight, change);
        weights.push(weight);
    }
    let scale = history.last().map_or(0.5, |(step, change)| dot(step, change) / dot(change, change));
    direction.iter_mut().for_each(|part| *part *= scale);
    for ((step, change), weight) in history.iter().zip(weights.into_iter().rev()) {
        let correction = weight - dot(change, &direction) / dot(step, change);
        add_scaled(&mut direction, correction, step);
    }
    direction
}

#[cfg(test)]
mod tests {
    use super::*;

    const CURVATURES: [f64; 3] = [0.2, 1.0, 15.0];

    /// The distances from its bottom.
    struct Bowl([f64; 3]);

    impl Objective for Bowl {
        fn move_to(&mut self, point: &[f64]) {
            self.0 = [point[0] - 30.0, point[1] + 8.0, point[2] - 2.0];
        }

        fn value(&self) -> f64 {
            self.0.iter().zip(CURVATURES).map(|(distance, curvature)| curvature * distance * distance).sum()
        }

        fn gradient(&self) -> Vec<f64> {
            self.0.iter().zip(CURVATURES).map(|(distance, curvature)| 2.0 * curvature * distance).collect()
        }
    }

    #[test]
    fn it_finds_the_bottom_of_a_badly_scaled_bowl() {
        let mut bowl = Bowl([-30.0, 8.0, -2.0]);
        let left = minimise(&mut bowl, |_| 0.1);
        assert!(left < 0.1 && bowl.value() < 1.0 && bowl.0[0].abs() < 2.0, "{left} at {:?}", bowl.0);
    }
}
