//! The reservoir at a small capacity. Tests through the public interface cover the rest.

use super::WorkloadBuilder;
use turaco_core::{Rows, random};

#[test]
fn a_full_reservoir_stays_uniform_and_keeps_rare_paths_whole() {
    let program = turaco_front::parse("fun (x) { if (x < 30) { y = 0; } else { y = x; } return y; }").unwrap();
    let rows = Rows::from_values((0..100_000).map(f64::from).collect(), 1);
    let build = |block: usize| {
        let mut builder = WorkloadBuilder::new(&program, 3).with_capacity(2000);
        for first in (0..rows.len()).step_by(block) {
            builder.push(&rows.select((first..rows.len()).take(block))).unwrap();
        }
        builder.finish().unwrap()
    };
    let workload = build(100_000);
    assert_eq!(workload.rows, build(777).rows);
    let sizes: Vec<_> = workload.groups.iter().map(|group| (group.count, group.available())).collect();
    assert_eq!(sizes, [(30, 30), (99_970, 1970)]);
    let members = workload.draw(|group| group.count > 30, 1000, 0, &mut random::generator(0, ""));
    let early = workload.rows_of(&members).values().iter().filter(|&&x| x < 25_000.0).count();
    assert!((200..300).contains(&early), "{early} of 1000 rows are from the first quarter");
    assert!(members.iter().all(|member| workload.rows.row(member.slot) == rows.row(member.number)));
}

#[test]
fn paths_past_the_most_that_are_told_apart_are_counted_together() {
    let text = "fun (x) { y = 0; iterate i from 0 to 50 { if (x < i) { y += x; } } return y; }";
    let program = turaco_front::parse(text).unwrap();
    let mut builder = WorkloadBuilder::new(&program, 3).with_capacity(80);
    builder.push(&Rows::from_values((0..5000).map(|i| f64::from(i) / 100.0).collect(), 1)).unwrap();
    let workload = builder.finish().unwrap();
    assert_eq!((workload.groups.len(), workload.count()), (21, 5000));
    assert_eq!((&workload.groups[20].path, workload.groups[20].count), (&None, 3000));
}
