//! The statistics against recorded SciPy results and the figures that the paper prints.

use serde_json::Value;

use super::*;

fn recorded(name: &str) -> Vec<Value> {
    let all: Value = serde_json::from_str(include_str!("../../../../tests/statistics/vectors.json")).unwrap();
    let vectors = all[name].as_array().unwrap().clone();
    assert!(!vectors.is_empty());
    vectors
}

fn numbers(list: &Value) -> Vec<f64> {
    list.as_array().unwrap().iter().map(|number| number.as_f64().unwrap()).collect()
}

#[track_caller]
fn assert_close(ours: f64, vector: &Value, field: &str) {
    let theirs = vector[field].as_f64().unwrap();
    assert!((ours - theirs).abs() <= 1e-8 * theirs.abs(), "{field} is {ours} for {vector}");
}

#[test]
fn wilcoxon_equals_scipy_with_ties_and_zeros() {
    for vector in recorded("wilcoxon") {
        let test = wilcoxon(&numbers(&vector["differences"]));
        assert_close(test.statistic, &vector, "statistic");
        assert_close(test.p, &vector, "p");
        assert_close(test.rank_biserial, &vector, "rank_biserial");
    }
}

#[test]
fn equal_samples_show_no_difference() {
    for size in [0, 5, 80] {
        assert_eq!(wilcoxon(&vec![0.0; size]), Wilcoxon { nonzero: 0, statistic: 0.0, p: 1.0, rank_biserial: 0.0 });
    }
    assert_eq!(mcnemar(0, 0), McNemar { p: 1.0, odds_ratio: 1.0 });
}

#[test]
fn mcnemar_equals_scipy() {
    for vector in recorded("mcnemar") {
        let count = |field: &str| vector[field].as_u64().unwrap() as usize;
        assert_close(mcnemar(count("first"), count("second")).p, &vector, "p");
    }
}

#[test]
fn mcnemar_gives_table_vii() {
    let table = [
        (24, 52, "1.76e-3", "0.467"),
        (21, 122, "2e-18", "0.176"),
        (17, 199, "1e-40", "0.088"),
        (7, 263, "2e-68", "0.028"),
        (25, 31, "5.04e-1", "0.810"),
        (16, 89, "2e-13", "0.184"),
        (16, 170, "1e-33", "0.097"),
        (24, 252, "4e-49", "0.097"),
        (42, 20, "7.15e-3", "2.073"),
        (15, 96, "1e-15", "0.161"),
        (55, 210, "2e-22", "0.264"),
        (114, 19, "1e-17", "5.872"),
        (67, 141, "3e-7", "0.477"),
        (190, 14, "1e-40", "13.138"),
        (259, 9, "7e-65", "27.316"),
    ];
    for (first, second, p, odds_ratio) in table {
        let test = mcnemar(first, second);
        let decimals = if p.contains('.') { 2 } else { 0 };
        assert_eq!(format!("{:.decimals$e}", test.p), p);
        assert_eq!(format!("{:.3}", test.odds_ratio), odds_ratio);
    }
}

#[test]
fn holm_equals_statsmodels() {
    for vector in recorded("holm") {
        assert_eq!(holm(&numbers(&vector["p"])), numbers(&vector["adjusted"]));
    }
}

#[test]
fn bootstrap_is_seeded_and_near_scipy() {
    for vector in recorded("bootstrap") {
        let sizes = numbers(&vector["sums"]).into_iter().zip(numbers(&vector["counts"]));
        let clusters: Vec<_> = sizes.map(|(sum, count)| Cluster { sum, count: count as usize }).collect();
        let (low, high) = bootstrap(&clusters, 1).unwrap();
        // The two draw different samples, so they agree only to within a small part of the width.
        for (ours, field) in [(low, "low"), (high, "high")] {
            assert!((ours - vector[field].as_f64().unwrap()).abs() < 0.05 * (high - low), "{field} is {ours}");
        }
        assert_eq!(bootstrap(&clusters, 1), Some((low, high)));
        assert_ne!(bootstrap(&clusters, 2), Some((low, high)));
    }
    assert_eq!(bootstrap(&[Cluster { sum: 3.0, count: 9 }], 1), None);
}

#[test]
fn whiskers_end_at_values_and_leave_out_outliers() {
    let plot = box_plot(vec![50.0, 1.0, 2.0, 3.0, 4.0, 6.0]);
    assert_eq!(plot, Some(BoxPlot { low: 1.0, lower_quartile: 2.25, median: 3.5, upper_quartile: 5.5, high: 6.0 }));
    assert_eq!(box_plot(Vec::new()), None);
}
