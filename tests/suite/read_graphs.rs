//! Graphs in each format that is read.

use npvar::io::ReadError;
use npvar::{Error, Link, MixedGraph, metrics};
use proptest::prelude::*;

use crate::common::{AWKWARD_NAMES, cases, dag, damaged};

const DAGITTY: &str = r#"dag {
bb="-3,-0.5,2,1.2"
"Blood pressure" [outcome,pos="1.400,-0.160"]
age [adjusted,pos="-2.2,1.5"]
diet [exposure,pos="0.3,1"]
genes [latent]
age -> diet -> "Blood pressure" <- age [pos="0.1,-0.2"]
genes -> { diet weight }; weight -- sleep
}
"#;
const TETRAD: &str = "Graph Nodes:\nX1;X2;X3;X4\n\nGraph Edges:\n1. X1 --> X2 dd nl\n2. X2 --- X3\n3. X3 <-> X4\n\nGraph Attributes:\nScore: 1.5\n";

fn graph(text: &str) -> MixedGraph {
    text.parse().unwrap()
}

fn edges(graph: &MixedGraph) -> Vec<(&str, &str, Link)> {
    let mut edges: Vec<_> = graph.edges().collect();
    edges.sort();
    edges
}

#[test]
fn dagitty_is_read_as_its_site_saves_it() {
    let drawn = graph(DAGITTY);
    assert_eq!([drawn.exposures(), drawn.outcomes(), drawn.latent()], [["diet"], ["Blood pressure"], ["genes"]]);
    let expected = [
        ("age", "Blood pressure", Link::Directed),
        ("age", "diet", Link::Directed),
        ("diet", "Blood pressure", Link::Directed),
        ("diet", "weight", Link::Confounded),
        ("weight", "sleep", Link::Undecided),
    ];
    assert_eq!(edges(&drawn.without_latent()), expected);
    assert_eq!([graph(&drawn.to_dagitty()), graph(&DAGITTY.replace('\n', "\r\n"))], [drawn.clone(), drawn]);
    assert_eq!(graph("dag{a->b<-c}").to_dag(), dag("abc", "a>b c>b"));
}

#[test]
fn tetrad_s_text_is_read() {
    assert_eq!(
        edges(&graph(TETRAD)),
        [("X1", "X2", Link::Directed), ("X2", "X3", Link::Undecided), ("X3", "X4", Link::Confounded)]
    );
    assert!(TETRAD.replace(" dd nl", "").starts_with(&graph(TETRAD).to_tetrad()));
}

#[test]
fn awkward_names_and_every_kind_of_edge_come_back() {
    let links = [Link::Directed, Link::Undecided, Link::Confounded].into_iter().cycle();
    let chain = AWKWARD_NAMES.iter().zip(&AWKWARD_NAMES[1..]).zip(links).map(|((from, to), link)| (from, to, link));
    let written = MixedGraph::new(AWKWARD_NAMES, chain).unwrap();
    assert_eq!([graph(&written.to_dagitty()), graph(&written.to_tetrad())], [written.clone(), written.clone()]);
    assert_eq!(graph(&written.to_dag().to_matrix_csv()).to_dag(), written.to_dag());
}

#[test]
fn a_result_comes_back_from_each_format_with_its_marks() {
    let data = crate::common::table(["a", "b", "c", "d"], 1000, 1, |[a, b, c, d]| [a, a * a + 0.5 * b, c, c + 0.5 * d]);
    let found = npvar::discover(&data).unwrap();
    let mut texts = vec![found.to_csv(), found.to_detailed_csv(), found.to_dagitty(), found.to_tetrad()];
    #[cfg(feature = "serde")]
    texts.push(found.to_json());
    texts.iter_mut().for_each(|text| assert_eq!(edges(&graph(text)), edges(&(&found).into()), "{text}"));

    let agreement = metrics::agreement(&(&found).into(), &(&dag("abcd", "a>b c>d b>d")).into()).unwrap();
    assert_eq!((agreement.adjacency_precision, agreement.adjacency_recall), (1.0, 2.0 / 3.0));
    assert_eq!((agreement.arrow_precision, agreement.arrow_recall), (1.0, 1.0 / 3.0));
}

#[test]
fn a_bad_graph_shows_its_fault() {
    let error = |text: &str| text.parse::<MixedGraph>().unwrap_err();
    assert!(matches!(error("dag { a -> b -> c -> a }"), ReadError::Invalid(Error::Cycle { path }) if path.len() == 4));
    assert!(matches!(error("dag {\na -> b\nb => c }"), ReadError::Syntax { line: 3, .. }));
    assert!(matches!(error("dag {\na -> b"), ReadError::Syntax { line: 2, .. }));
    assert!(matches!(error("dag {\n\"a -> b\n}"), ReadError::UnclosedQuote { line: 2 }));
    assert!(matches!(error(&TETRAD.replace("--- X3", "--- X9")), ReadError::Syntax { line: 6, .. }));
    assert!(matches!(error("from,to,note\na,b,\"open\nb,c,x\n"), ReadError::UnclosedQuote { line: 2 }));
    assert!(matches!(error("from\\to,a,b\na,0,2\nb,0,0\n"), ReadError::Syntax { line: 2, .. }));
}

proptest! {
    #![proptest_config(cases(1500))]

    #[test]
    fn a_damaged_graph_is_refused_or_can_be_written_back(file in prop_oneof![damaged(DAGITTY.into()), damaged(TETRAD.into())]) {
        if let Ok(read) = String::from_utf8_lossy(&file).parse::<MixedGraph>() {
            let again = graph(&read.to_dagitty());
            prop_assert_eq!(edges(&again), edges(&read));
            prop_assert!(read.without_latent().to_dag().names().len() <= read.names().len());
        }
    }
}
