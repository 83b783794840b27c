//! Graphs in each format that is read.

use npvar::graph::{Link, MixedGraph};
use npvar::io::ReadError;
use npvar::{Dag, Error, metrics};

use crate::common::{AWKWARD_NAMES, dag, share_accepted};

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
const DOT: &str = "/* by hand */ strict DiGraph G {\n Node [shape=box] U [observed=no]\n U -> a, \"b\" + \"c\" \
                   [dir=forward]\n subgraph s { 1 [label=<<b>d</b>>] } -> a:n }\n";
const GML: &str =
    "graph [\n directed 1\n node [ id 0 label \"a\" ]\n node [ id 1 label \"b\" ]\n edge [ source 0 target 1 ]\n]\n";
const NETWORKX: &str = "a b {}\nb c {'weight': 2, 'decided': False}\nc d {'note': 'c -> d', 'confounded': True}\n";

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
        ("sleep", "weight", Link::Undecided),
    ];
    assert_eq!(edges(&drawn.without_latent()), expected);
    assert_eq!([graph(&drawn.to_dagitty()), graph(&DAGITTY.replace('\n', "\r\n"))], [drawn.clone(), drawn]);
    assert_eq!(graph("dag{a->b<-c}").to_dag().unwrap(), dag("abc", "a>b c>b"));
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
    let chain = Dag::from_edges(AWKWARD_NAMES, AWKWARD_NAMES.iter().zip(&AWKWARD_NAMES[1..])).unwrap();
    for text in [chain.to_dot(), chain.to_graphml(), chain.to_mermaid()] {
        assert_eq!(graph(&text).to_dag().unwrap(), chain, "{text}");
    }
    assert_eq!(graph(&chain.to_matrix_csv()).to_dag().unwrap(), chain);
}

#[test]
fn a_result_comes_back_from_each_format_with_its_marks() {
    let data = crate::common::table(["a", "b", "c", "d"], 1000, 1, |[a, b, c, d]| [a, a * a + 0.5 * b, c, c + 0.5 * d]);
    let found = npvar::discover(&data).unwrap();
    let mut texts = vec![
        found.to_csv(),
        found.to_detailed_csv(),
        found.to_dagitty(),
        found.to_tetrad(),
        found.to_dot(),
        found.to_graphml(),
        found.to_mermaid(),
    ];
    #[cfg(feature = "report")]
    texts.push(found.to_svg());
    #[cfg(feature = "serde")]
    texts.push(found.to_json());
    texts.iter().for_each(|text| assert_eq!(graph(text), (&found).into(), "{text}"));

    let agreement = metrics::agreement(&(&found).into(), &(&dag("abcd", "a>b c>d b>d")).into()).unwrap();
    assert_eq!((agreement.adjacency_precision, agreement.adjacency_recall), (1.0, 2.0 / 3.0));
    assert_eq!((agreement.arrow_precision, agreement.arrow_recall), (1.0, 1.0 / 3.0));
}

#[test]
fn a_bad_graph_shows_its_fault() {
    let error = |text: &str| text.parse::<MixedGraph>().unwrap_err();
    assert!(matches!(graph("dag { a -> b -> c -> a }").to_dag(), Err(Error::Cycle { path }) if path.len() == 4));
    assert!(matches!(error("dag {\na -> b\nb => c }"), ReadError::Syntax { line: 3, .. }));
    assert!(matches!(error("dag {\na -> b"), ReadError::Syntax { line: 2, .. }));
    assert!(matches!(error("dag {\n\"a -> b\n}"), ReadError::UnclosedQuote { line: 2 }));
    assert!(matches!(error(&TETRAD.replace("--- X3", "--- X9")), ReadError::Syntax { line: 6, .. }));
    assert!(matches!(error("from,to,note\na,b,\"open\nb,c,x\n"), ReadError::UnclosedQuote { line: 2 }));
    assert!(matches!(error("from\\to,a,b\na,0,2\nb,0,0\n"), ReadError::Syntax { line: 2, .. }));
}

#[test]
fn the_forms_of_other_programs_are_read() {
    let forms = [
        "a -> b\nb -> c\n",
        "strict digraph G { rankdir=LR; node [shape=box]; a -> b -> c [color=red] /* end */ }",
        "graph [ directed 1 node [ id 0 label \"a\" ] node [ id 1 label \"b\" ] node [ id 2 label \"c\" ]\n edge [ source 0 target 1 ] edge [ source 1 target 2 ] ]",
        "\"\",\"a\",\"b\",\"c\"\n\"a\",0,1,0\n\"b\",0,0,1\n\"c\",0,0,0\n",
        "\"a\" \"b\" \"c\"\n\"a\" 0 1 0\n\"b\" 0 0 1\n\"c\" 0 0 0\n",
        "a,b,c\n0,1,0\n0,0,1\n0,0,0\n",
        "a b c\n0.000e+00 1.000e+00 -0.000e+00\n0.000e+00 0.000e+00 1.000e+00\n0.000e+00 0.000e+00 0.000e+00\n",
        "a;b;c\n0,00;1,00;0,00\n0,00;0,00;1,00\n0,00;0,00;0,00\n",
        "from,to,decided,confounded\na,b,1.0,\nb,c,,0.0\n",
        "Graph Nodes:\na;b;c\n\nGraph Edges:\n1. a --> b [a --> b]:0.9000;[no edge]:0.1000;\n2. b --> c [b --> c]:1.0000;\n",
    ];
    for text in forms {
        assert_eq!(graph(text), (&dag("abc", "a>b b>c")).into(), "{text}");
    }
}

#[test]
fn a_mark_that_cannot_be_honoured_is_refused_by_name() {
    for (text, mark) in [
        (&TETRAD.replace("-->", "o->")[..], "o->"),
        ("a o-> b\n", "o->"),
        ("pag { a @-> b }", "pag"),
        ("mag { a -> b }", "mag"),
    ] {
        let error = text.parse::<MixedGraph>().unwrap_err();
        assert!(matches!(error, ReadError::UnsupportedMark { .. }) && error.to_string().contains(mark), "{error}");
    }
}

#[test]
fn an_undirected_edge_has_no_direction_and_makes_no_cycle() {
    let path = graph("pdag { p -- q -- r }");
    for same in ["pdag { r -- q -- p }", ",p,q,r\np,0,1,0\nq,1,0,1\nr,0,1,0\n", "graph { q -- p; q -- r }"] {
        assert_eq!((&graph(same), metrics::agreement(&graph(same), &path).unwrap().edges.shd()), (&path, 0));
    }
    let agreement = metrics::agreement(&graph("a -> b\nb -> c\n"), &graph("dag { a -> b -> c -> a }")).unwrap();
    assert_eq!((agreement.edges.shd(), agreement.sid), (1, None));
}

#[test]
fn a_name_that_is_a_keyword_is_quoted() {
    let written = MixedGraph::new(["node", "graph"], [("node", "graph", Link::Directed)]).unwrap();
    assert!(written.to_dagitty().contains("\"node\" -> \"graph\"") && graph(&written.to_dagitty()) == written);
}

#[test]
fn a_damaged_graph_is_refused_or_can_be_written_back() {
    for file in
        [DAGITTY, TETRAD, DOT, GML, NETWORKX, "a -> b <- c\nc -- d\n", "from,to\na,b\nb,c\n", ",a,b\na,0,1\nb,0,0\n"]
    {
        let accepted = share_accepted(file.as_bytes(), |file| {
            let read = String::from_utf8_lossy(file).parse::<MixedGraph>().ok()?;
            assert_eq!(graph(&read.to_dagitty()), read);
            Some(())
        });
        assert!(accepted > 0.01, "{accepted}");
    }
}

#[test]
fn dot_is_read_by_graphviz_s_grammar() {
    let forms = [
        ("digraph { a -> b, c; b -> c }", "a>b a>c b>c"),
        ("digraph { a, b -> c }", "a>c b>c"),
        ("STRICT DiGraph { NODE [shape=box] Edge [dir=back] a -> b; SubGraph s { b -> c } }", "b>a c>b"),
        ("digraph { { edge /* turned */ [dir=back] a -> b } b -> c }", "b>a b>c"),
        ("digraph { a -> { b -> c } [dir=back] }", "b>a c>a b>c"),
        ("/* was\ndigraph { c -> a }\n*/ digraph /* now */ { a -> b -> c }", "a>b b>c"),
        ("// one\r# two\rdigraph { a -> b // three\r b -> c }", "a>b b>c"),
        ("digraph { a [label=<<b>A</b> -&gt; <i>z</i>>] 1 [label=< <b>b</b> >] a -> 1 -> <c> }", "a>b b>c"),
        ("digraph { node [label=\"\\N\"] \"\\\na\" -> \"\" + \"b\" -> \"c\\\r\n\" }", "a>b b>c"),
        ("digraph { a -> b -> c; a -> c [style=\"dashed,invis\"] }", "a>b b>c"),
    ];
    for (text, expected) in forms {
        assert_eq!(graph(text), (&dag("abc", expected)).into(), "{text}");
    }
    let named = graph("digraph { °C -> CO₂ -> subgraph_1 -> -1.5 -> Edges }");
    assert_eq!(named.names(), ["°C", "CO₂", "subgraph_1", "-1.5", "Edges"]);
}

#[test]
fn dowhy_s_unobserved_nodes_are_latent() {
    for text in [
        "digraph { U [observed=no]; x [observed=yes]; U -> x; U -> y }",
        "digraph { 0 [label=U, observed=\"no\"]; 0 -> x, y }",
        "digraph { x; y; node [observed=no]; U -> x, y }",
    ] {
        assert_eq!(graph(text).latent(), ["U"], "{text}");
        assert_eq!(edges(&graph(text).without_latent()), [("x", "y", Link::Confounded)], "{text}");
    }
}

#[test]
fn networkx_s_edge_list_is_read() {
    let expected = [("a", "b", Link::Directed), ("b", "c", Link::Undecided), ("c", "d", Link::Confounded)];
    assert_eq!(edges(&graph(NETWORKX)), expected);
    assert_eq!(edges(&graph("body mass,b,{}\n")), [("body mass", "b", Link::Directed)]);
    assert!(matches!("a b {}\nbody mass b {}\n".parse::<MixedGraph>(), Err(ReadError::Syntax { line: 2, .. })));
}

#[test]
fn a_constant_column_in_a_graph_is_skipped_with_a_warning() {
    let data = crate::common::table(["t", "y"], 500, 1, |[t, y]| [t, 2.0 * t + y]);
    let table = crate::common::with_column(&data, "site", npvar::Column::numbers([4; 500]));
    let model = npvar::CausalModel::fit(&table, graph("dag { t <- site -> y; t -> y }")).unwrap();
    assert_eq!(model.dag().edges().collect::<Vec<_>>(), [("t", "y")]);
    let is_noted = |warnings: &[npvar::Diagnostic]| {
        warnings.iter().filter(|warning| warning.to_string().contains("edges at \"site\" were skipped")).count() == 1
    };
    assert!(npvar::check(&table, &model).unwrap().missing.is_empty());
    let model = npvar::CausalModel::fit(&table, graph("dag { site -> y; t -> y }")).unwrap();
    let effect = npvar::effect(&table, &model, &npvar::Question::new("t", "y").from(0).to(1)).unwrap();
    assert!(crate::common::covers(&effect.contrasts[0], 2.0));
    assert!(is_noted(model.diagnostics()) && is_noted(&effect.diagnostics));
}
