//! What is written, and what of it reads back.

use npvar::graph::MixedGraph;
use npvar::io::{JsonError, TableReader};
use npvar::report::{Format, Report};
use npvar::simulate::Simulation;
use npvar::{CausalModel, Dag, Dataset, Discover, Discovery, Error};
use petgraph::graph::DiGraph;
use proptest::prelude::*;
use serde_json::Value;

use crate::common::{AWKWARD_NAMES, cases, dag, share_accepted};

/// A result in format version 1, with every kind of diagnostic. It must open in every release.
const STORED: &str = include_str!("stored/result-v1.json");

/// One of the same version with signs, reasons and the table's summary.
const STORED_WIDE: &str = include_str!("stored/result-v1-wide.json");

/// Whether everything that `old` says is still in `new`.
fn holds(new: &Value, old: &Value) -> bool {
    match (new, old) {
        (Value::Object(new), Value::Object(old)) => {
            old.iter().all(|(key, old)| new.get(key).is_some_and(|new| holds(new, old)))
        }
        (Value::Array(new), Value::Array(old)) => {
            new.len() == old.len() && new.iter().zip(old).all(|(new, old)| holds(new, old))
        }
        _ => new == old,
    }
}

fn awkward() -> (Dataset, CausalModel) {
    let chain = Dag::from_edges(AWKWARD_NAMES, AWKWARD_NAMES.iter().zip(&AWKWARD_NAMES[1..])).unwrap();
    let data = Simulation::from_dag(chain.clone()).sample(600).unwrap().data;
    let found = Discover::new().bootstrap(3).fit(&data).unwrap();
    assert_eq!(found.dag(), &chain);
    (data, found)
}

#[test]
fn names_come_back_from_csv_and_json() {
    let (data, found) = awkward();
    assert_eq!(&found.to_csv().parse::<MixedGraph>().unwrap().to_dag().unwrap(), found.dag());
    assert_eq!(Discovery::from_json(&found.to_json()).unwrap(), *found);
    let mut table = Vec::new();
    data.write_csv(&mut table).unwrap();
    assert_eq!(TableReader::new().read(&table[..]).unwrap(), data);

    for text in [found.to_csv(), found.dag().to_matrix_csv(), String::from_utf8(table).unwrap()] {
        assert!(text.contains("'=1+1") && !text.replace("'=", "").contains('='));
    }
}

#[test]
fn names_stay_text_in_pictures_and_pages() {
    let (data, found) = awkward();
    let page = Report::new(&found, &data).title("<script>").command("<script>").to_html().unwrap();
    for text in [found.to_graphml(), found.to_svg(), page] {
        assert!(text.matches("<script").count() == usize::from(text.starts_with("<!DOCTYPE")));
        assert!(!text.contains("<script>alert") && !text.contains("a --> b") && !text.contains("R&D"));
        assert!(text.contains("体温 ü") && text.contains("&#60;script&#62;"));
    }
    let (dot, mermaid) = (found.to_dot(), found.to_mermaid());
    assert!(dot.contains(r#""say \"hi\"""#) && dot.contains(r#""back\\slash\\""#) && dot.contains(r#""two\nlines""#));
    assert_eq!((mermaid.matches("-->").count(), mermaid.matches('"').count(), mermaid.lines().count()), (9, 20, 20));
}

#[test]
fn each_format_holds_the_isolated_variables() {
    let graph = dag("abc", "a>b");
    assert_eq!(graph.to_matrix_csv(), "from\\to,a,b,c\na,0,1,0\nb,0,0,0\nc,0,0,0\n");
    assert_eq!(graph.to_mermaid(), "flowchart TD\n  n0[\"a\"]\n  n1[\"b\"]\n  n2[\"c\"]\n  n0 --> n1\n");
    assert!(graph.to_dot().contains("\"c\" [label=\"c\"];\n  \"a\" -> \"b\";"));
    assert!(graph.to_graphml().contains("<node id=\"c\"><data key=\"name\">c</data><data key=\"label\">c</data>"));
    assert!(graph.to_graphml().contains("<edge source=\"a\" target=\"b\">"));

    let mut converted = DiGraph::from(&graph);
    assert_eq!(Dag::try_from(&converted).unwrap(), graph);
    converted.add_edge(1.into(), 0.into(), ());
    assert!(matches!(Dag::try_from(&converted), Err(Error::Cycle { .. })));
}

#[test]
fn a_report_needs_no_network_and_does_not_grow_with_the_rows() {
    let page = |rows| {
        let data = Simulation::chain(4).sample(rows).unwrap().data;
        Report::new(&npvar::discover(&data).unwrap(), &data).to_html().unwrap()
    };
    let (short, long) = (page(500), page(50_000));
    assert!(long.len() < short.len() * 11 / 10);
    assert_eq!(short.matches("<figure>").count(), 3);
    assert!(!short.replace("http://www.w3.org/2000/svg", "").contains("http"));
}

#[test]
fn a_stored_result_opens_whole() {
    let found = Discovery::from_json(STORED).unwrap();
    assert_eq!(found.dag(), &dag("abcd", "a>b b>c"));
    assert_eq!((found.edge("a", "b").unwrap().frequency, found.diagnostics().len()), (Some(0.95), 9));
    let value = |text: &str| serde_json::from_str::<Value>(text).unwrap();
    for stored in [STORED, STORED_WIDE] {
        let again = Discovery::from_json(stored).unwrap().to_json();
        assert!(holds(&value(&again), &value(stored)), "{again}");
    }

    let later = STORED.replace("\"format_version\": 1", "\"format_version\": 99");
    assert!(matches!(Discovery::from_json(&later), Err(JsonError::Version { found: 99 })));
    assert!(matches!(
        Discovery::from_json(&STORED.replace("\"to\": \"c\"", "\"to\": \"a\"")),
        Err(JsonError::Invalid(_))
    ));
}

#[test]
fn damaged_json_is_refused_or_can_be_used() {
    let accepted = share_accepted(STORED.as_bytes(), |file| {
        let found = Discovery::from_json(&String::from_utf8_lossy(file)).ok()?;
        assert!(!(found.to_string() + &found.to_svg()).contains("NaN"));
        assert_eq!(Discovery::from_json(&found.to_json()).unwrap(), found);
        Some(())
    });
    assert!(accepted > 0.005, "{accepted}");
}

proptest! {
    #![proptest_config(cases(30))]

    #[test]
    fn any_graph_is_drawn_whole_and_the_same_each_time(variables in 5..16usize, degree in 0..3usize, seed in any::<u64>()) {
        let data = Simulation::erdos_renyi(variables, variables * degree).seed(seed).sample(300)?.data;
        let found = npvar::discover(&data)?;
        let svg = found.to_svg();
        prop_assert_eq!(svg.matches("class=\"node\"").count(), variables);
        prop_assert_eq!(svg.matches("class=\"edge").count(), found.edges().len());
        prop_assert_eq!(svg, found.to_svg());
    }
}

#[test]
fn graphs_and_orders_go_through_serde_and_options_through_their_names() {
    let graph = dag("abc", "a>b");
    let text = serde_json::to_string(&graph).unwrap();
    assert_eq!(text, r#"{"variables":["a","b","c"],"edges":[["a","b"]]}"#);
    assert_eq!(serde_json::from_str::<Dag>(&text).unwrap(), graph);
    assert!(serde_json::from_str::<Dag>(&text.replace("]]", r#"],["b","a"]]"#)).is_err());
    assert_eq!(serde_json::from_str::<npvar::Order>(r#"[["a","c"],["b"]]"#).unwrap(), graph.order());
    assert_eq!((&graph).into_iter().collect::<Vec<_>>(), [("a", "b")]);

    assert!(Format::ALL.iter().all(|format| format.to_string().parse::<Format>().unwrap() == *format));
    assert!(npvar::regress::NAMES.iter().all(|name| name.parse::<Box<dyn npvar::Regressor>>().is_ok()));
    assert_eq!("loud".parse::<npvar::Noise>().unwrap_err().to_string(), "\"loud\" is not one of auto, equal, free");
}
