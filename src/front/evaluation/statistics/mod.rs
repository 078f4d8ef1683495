//! Paired tests, corrections and intervals. They know nothing of techniques or cases.

#[cfg(test)]
mod tests;

use crate::sorting::SharedSort;
use statrs::distribution::{Binomial, DiscreteCDF};
use statrs::function::erf::erfc;

/// The outcome of a two-sided Wilcoxon signed-rank test.
#[derive(Debug, PartialEq)]
pub struct Wilcoxon {
    /// Pairs that differ. The others are dropped before ranking.
    pub nonzero: usize,
    /// The smaller of the two rank sums.
    pub statistic: f64,
    pub p: f64,
    /// From -1 to 1; positive when the differences lean positive.
    pub rank_biserial: f64,
}

/// Tests paired differences as `scipy.stats.wilcoxon` does by default. Where no pair differs, `p` is 1.
pub fn wilcoxon(differences: &[f64]) -> Wilcoxon {
    let mut nonzero: Vec<f64> = differences.iter().copied().filter(|difference| *difference != 0.0).collect();
    if nonzero.is_empty() {
        return Wilcoxon { nonzero: 0, statistic: 0.0, p: 1.0, rank_biserial: 0.0 };
    }
    nonzero.order_by(|a, b| a.abs().total_cmp(&b.abs()));

    // Tied values share their mean rank, which is whole once doubled.
    let mut doubled_ranks = Vec::with_capacity(nonzero.len());
    let (mut positive, mut tie_correction) = (0.0, 0.0);
    for tied in nonzero.chunk_by(|a, b| a.abs() == b.abs()) {
        let doubled = 2 * doubled_ranks.len() + tied.len() + 1;
        doubled_ranks.extend(std::iter::repeat_n(doubled, tied.len()));
        positive += tied.iter().filter(|difference| **difference > 0.0).count() as f64 * doubled as f64 / 2.0;
        tie_correction += (tied.len() as f64).powi(3) - tied.len() as f64;
    }
    let n = nonzero.len() as f64;
    let total = n * (n + 1.0) / 2.0;
    let statistic = positive.min(total - positive);

    let has_ties_or_zeros = tie_correction > 0.0 || nonzero.len() < differences.len();
    let exact_up_to = if has_ties_or_zeros { 13 } else { 50 };
    let p = if differences.len() <= exact_up_to {
        2.0 * share_of_subsets_within(&doubled_ranks, (2.0 * statistic) as usize)
    } else {
        let variance = (n * (n + 1.0) * (2.0 * n + 1.0) - tie_correction / 2.0) / 24.0;
        erfc((total / 2.0 - statistic) / (2.0 * variance).sqrt())
    };
    Wilcoxon { nonzero: nonzero.len(), statistic, p: p.min(1.0), rank_biserial: (2.0 * positive - total) / total }
}

/// The share of the subsets of `ranks` whose sum is at most `limit`.
fn share_of_subsets_within(ranks: &[usize], limit: usize) -> f64 {
    let mut subsets = vec![0.0; limit + 1];
    subsets[0] = 1.0;
    for &rank in ranks {
        for sum in (rank..=limit).rev() {
            subsets[sum] += subsets[sum - rank];
        }
    }
    subsets.iter().sum::<f64>() / 2f64.powi(ranks.len() as i32)
}

/// The outcome of McNemar's exact test.
#[derive(Debug, PartialEq)]
pub struct McNemar {
    pub p: f64,
    /// With a half added to both counts, so that it is finite when one is zero.
    pub odds_ratio: f64,
}

/// Tests the numbers of pairs in which only the first, or only the second, succeeded.
pub fn mcnemar(only_first: usize, only_second: usize) -> McNemar {
    let fair_coin = Binomial::new(0.5, (only_first + only_second) as u64).expect("a half is a probability");
    McNemar {
        p: (2.0 * fair_coin.cdf(only_first.min(only_second) as u64)).min(1.0),
        odds_ratio: (only_first as f64 + 0.5) / (only_second as f64 + 0.5),
    }
}

/// Holm's step-down correction of a family of p-values, in the order given.
pub fn holm(p_values: &[f64]) -> Vec<f64> {
    let mut order: Vec<usize> = (0..p_values.len()).collect();
    order.order_by(|&a, &b| p_values[a].total_cmp(&p_values[b]));
    let mut adjusted = vec![0.0; p_values.len()];
    let mut floor = 0.0_f64;
    for (smaller, &index) in order.iter().enumerate() {
        floor = floor.max(((p_values.len() - smaller) as f64 * p_values[index]).min(1.0));
        adjusted[index] = floor;
    }
    adjusted
}

/// Observations that are not independent of each other, such as the faults of one program.
#[derive(Clone, Copy, Default)]
pub struct Cluster {
    pub sum: f64,
    pub count: usize,
}

pub const RESAMPLES: usize = 2000;

/// A 95% percentile interval for the mean observation, from resampling whole clusters. One cluster gives none.
pub fn bootstrap(clusters: &[Cluster], seed: u64) -> Option<(f64, f64)> {
    if clusters.len() < 2 {
        return None;
    }
    let mut random = fastrand::Rng::with_seed(seed);
    let mut means: Vec<f64> = (0..RESAMPLES)
        .map(|_| {
            // Drawn as u32, since draws of usize differ between platforms.
            let drawn = (0..clusters.len()).map(|_| clusters[random.u32(..clusters.len() as u32) as usize]);
            let (sum, count) = drawn.fold((0.0, 0), |(sum, count), cluster| (sum + cluster.sum, count + cluster.count));
            sum / count as f64
        })
        .collect();
    means.order_by(f64::total_cmp);
    Some((quantile(&means, 0.025), quantile(&means, 0.975)))
}

/// A box with Tukey's whiskers, which end at the last values within 1.5 box lengths of it.
#[derive(Debug, PartialEq)]
pub struct BoxPlot {
    pub low: f64,
    pub lower_quartile: f64,
    pub median: f64,
    pub upper_quartile: f64,
    pub high: f64,
}

pub fn box_plot(mut values: Vec<f64>) -> Option<BoxPlot> {
    if values.is_empty() {
        return None;
    }
    values.order_by(f64::total_cmp);
    let [lower_quartile, median, upper_quartile] = [0.25, 0.5, 0.75].map(|share| quantile(&values, share));
    let reach = 1.5 * (upper_quartile - lower_quartile);
    let low = values.iter().find(|value| **value >= lower_quartile - reach)?.min(lower_quartile);
    let high = values.iter().rfind(|value| **value <= upper_quartile + reach)?.max(upper_quartile);
    Some(BoxPlot { low, lower_quartile, median, upper_quartile, high })
}

/// Interpolates between neighbours. `sorted` is not empty.
fn quantile(sorted: &[f64], share: f64) -> f64 {
    let position = share * (sorted.len() - 1) as f64;
    let (below, above) = (sorted[position.floor() as usize], sorted[position.ceil() as usize]);
    below + (above - below) * position.fract()
}
