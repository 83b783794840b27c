//! The methods that the experiments compare.

use npvar::{Dag, Dataset, EdgeSelector, LeastSquares, Npvar, Order, Result, Spline};

#[derive(Clone, Copy)]
pub enum Method {
    Published,
    Default,
    Discover,
    /// Chen, Drton and Wang (2019).
    Linear,
    /// Shows how much of a scenario is easy.
    VarianceSort,
}

impl Method {
    pub const ALL: [Self; 5] = [Self::Published, Self::Default, Self::Discover, Self::Linear, Self::VarianceSort];

    pub fn name(self) -> &'static str {
        match self {
            Self::Published => "published",
            Self::Default => "Npvar::default",
            Self::Discover => "discover",
            Self::Linear => "linear (control)",
            Self::VarianceSort => "variance sort (control)",
        }
    }

    /// The order and the edges. Only the forms of `Npvar` take an η.
    pub fn run(self, data: &Dataset, eta: Option<f64>) -> Result<(Order, Dag)> {
        let npvar = |npvar: Npvar| eta.into_iter().fold(npvar, Npvar::eta).fit_graph(data);
        let found = match self {
            Self::Published => npvar(Npvar::new(Spline::default()))?,
            Self::Default => npvar(Npvar::default())?,
            Self::Discover => npvar::discover(data)?,
            Self::Linear => npvar(Npvar::tuned(LeastSquares))?,
            Self::VarianceSort => {
                let variances = data.values().row_variance();
                let mut columns: Vec<_> = variances.iter().zip(data.names()).collect();
                columns.sort_by(|a, b| a.0.total_cmp(b.0));
                let order = Order::new(columns.into_iter().map(|(_, name)| name))?;
                return EdgeSelector::default().select(data, &order).map(|dag| (order, dag));
            }
        };
        Ok((found.order().clone(), found.dag().clone()))
    }
}
