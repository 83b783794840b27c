//! The minimum of a smooth function, by the limited-memory BFGS method.

use super::simd::{add_scaled, dot};

/// A −2 log likelihood this close to its least is as good as there: a hundredth of an edge's price.
const TOLERANCE: f64 = 0.1;

/// Moves `point` to the minimum, and returns the value there. `evaluate` gives the value at a point
/// and writes the gradient. The Hessian should be about twice the identity.
///
/// The last call of `evaluate` is at the point that is returned.
pub fn minimise(point: &mut Vec<f64>, mut evaluate: impl FnMut(&[f64], &mut [f64]) -> f64) -> f64 {
    let mut gradient = vec![0.0; point.len()];
    let mut value = evaluate(point, &mut gradient);
    // Each step taken, with the change of the gradient over it.
    let mut history: Vec<(Vec<f64>, Vec<f64>)> = Vec::new();
    for _ in 0..50 {
        let mut step = newton_step(&gradient, &history);
        if -0.5 * dot(&gradient, &step) < TOLERANCE {
            break;
        }
        let (mut next, mut next_gradient) = (point.clone(), gradient.clone());
        for tries in 1.. {
            next.copy_from_slice(point);
            add_scaled(&mut next, 1.0, &step);
            let next_value = evaluate(&next, &mut next_gradient);
            if next_value < value {
                value = next_value;
                break;
            }
            if tries == 8 {
                return evaluate(point, &mut gradient);
            }
            step.iter_mut().for_each(|part| *part *= 0.3);
        }
        let change: Vec<f64> = next_gradient.iter().zip(&gradient).map(|(new, old)| new - old).collect();
        if dot(&step, &change) > 0.0 {
            history.push((step, change));
        }
        (*point, gradient) = (next, next_gradient);
    }
    value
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

    #[test]
    fn it_finds_the_bottom_of_a_badly_scaled_bowl() {
        let mut point = vec![0.0; 3];
        let least = minimise(&mut point, |x, gradient| {
            let mut value = 0.0;
            for (k, (curvature, centre)) in [(0.2, 30.0), (1.0, -8.0), (15.0, 2.0)].into_iter().enumerate() {
                gradient[k] = 2.0 * curvature * (x[k] - centre);
                value += curvature * (x[k] - centre).powi(2);
            }
            value
        });
        assert!(least < 1.0 && (point[0] - 30.0).abs() < 2.0, "{least} at {point:?}");
    }
}
