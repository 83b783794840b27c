//! Knowledge files and edge lists.

use npvar::io::{ReadError, read_graph, read_knowledge};
use npvar::{Dag, Discover, Error, Knowledge};

use crate::common::{dag, gaussian, share_accepted};

const KNOWLEDGE: &str = "/knowledge\naddtemporal\n1* x0 x1\n2 x2 x3\n\nforbiddirect\nx0 x2\n\nrequiredirect\nx2 x3\n";
const EDGES: &str = "from,to\na,b\nb,c\na,d\n";

fn knowledge(file: impl AsRef<[u8]>) -> Result<Knowledge, ReadError> {
    read_knowledge(file.as_ref(), Default::default())
}

fn edges(file: impl AsRef<[u8]>) -> Result<Dag, ReadError> {
    Ok(read_graph(file.as_ref(), Default::default())?.graph.to_dag()?)
}

/// The text as various programs would save it.
fn savings(text: &str) -> [Vec<u8>; 6] {
    [
        text.into(),
        text.replace('\n', "\r\n").into(),
        text.replace('\n', " \n\n").into(),
        format!("\u{feff}# a comment\n{}", text.trim_end()).into(),
        format!("What we know\n\n{text}").into(),
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ]
}

#[test]
fn knowledge_reads_the_same_however_it_is_saved() {
    let expected =
        Knowledge::new().closed_tier(1, ["x0", "x1"]).tier(2, ["x2", "x3"]).forbid("x0", "x2").require("x2", "x3");
    for file in [" ", "\t", "\u{a0}", "\u{3000}"].into_iter().flat_map(|space| savings(&KNOWLEDGE.replace(' ', space)))
    {
        assert_eq!(knowledge(file).unwrap().to_string(), expected.to_string());
    }
}

#[test]
fn a_fault_in_knowledge_shows_its_line() {
    assert!(matches!(knowledge(KNOWLEDGE.replace("1*", "first")), Err(ReadError::Syntax { line: 3, .. })));
    assert!(matches!(knowledge(KNOWLEDGE.replace("x0 x2", "x0")), Err(ReadError::Syntax { line: 7, .. })));
    let used = |file: String| Discover::new().knowledge(knowledge(file).unwrap()).fit(&gaussian(30, 4, 1));
    assert!(matches!(used(KNOWLEDGE.replace("x0 x2", "x0 age")), Err(Error::UnknownName { line: Some(7), .. })));
    assert!(matches!(used(KNOWLEDGE.to_owned() + "x3 x0\n"), Err(Error::Contradiction { line: Some(11), .. })));
}

#[test]
fn an_edge_list_reads_the_same_however_it_is_saved() {
    let forms = [
        EDGES.replace(',', ";"),
        EDGES.replace(',', "\t"),
        EDGES.replace(',', " "),
        EDGES.replace('\n', ",\n"),
        ",Target,Source,weight\n0,b,a,1\n1,c,b,2\n2,d,a,3\n".to_owned(),
        "\"from\" \"to\"\n\"1\" \"a\" \"b\"\n\"2\" \"b\" \"c\"\n\"3\" \"a\" \"d\"\n".to_owned(),
    ];
    for file in forms.iter().flat_map(|text| savings(text)).chain(savings(EDGES)).chain([EDGES[8..].into()]) {
        assert_eq!(edges(&file).unwrap(), dag("abcd", "a>b b>c a>d"), "{}", String::from_utf8_lossy(&file));
    }
    assert_eq!(edges("from,to\n").unwrap().edge_count(), 0);
}

#[test]
fn a_bad_edge_list_is_refused() {
    assert!(matches!(edges(EDGES.to_owned() + "c\n"), Err(ReadError::Syntax { line: 5, .. })));
    assert!(matches!(edges(EDGES.to_owned() + "c,a\n"), Err(ReadError::Invalid(Error::Cycle { .. }))));
    assert!(matches!(edges(""), Err(ReadError::Empty)));
    assert!(matches!(
        read_graph(std::io::repeat(b'a'), Default::default()),
        Err(ReadError::Invalid(Error::TooLarge { .. }))
    ));
}

#[test]
fn damaged_knowledge_is_refused_or_obeyed() {
    let accepted = share_accepted(KNOWLEDGE.as_bytes(), |file| {
        let knowledge = knowledge(file).ok()?;
        let found = Discover::new().knowledge(knowledge.clone()).fit(&gaussian(30, 4, 1)).ok()?;
        assert!(knowledge.required().all(|(from, to)| found.dag().has_edge(from, to)));
        Some(())
    });
    assert!(accepted > 0.003, "{accepted}");
}

#[test]
fn a_damaged_edge_list_is_refused_or_can_be_written_back() {
    let accepted = share_accepted(EDGES.repeat(2).as_bytes(), |file| {
        edges(file).ok().map(|dag| assert_eq!(edges(dag.to_csv()).unwrap(), dag))
    });
    assert!(accepted > 0.05, "{accepted}");
}

#[test]
fn a_comment_ends_with_its_line_and_a_quoted_name_is_no_comment() {
    let read = knowledge("requiredirect\n// see \"old notes\n\"# kids\" income\n# and\tthis \"too\na b\n").unwrap();
    assert_eq!(read.required().collect::<Vec<_>>(), [("# kids", "income"), ("a", "b")]);
    assert!(matches!(knowledge("requiredirect\n\"a b\nc d\"\n"), Err(ReadError::UnclosedQuote { line: 2 })));
}

#[test]
fn the_rest_of_tetrad_s_format_is_read() {
    let file = "/knowledge comma\naddtemporal\n1*- age, birth weight\n2 lab*\n3 death\n\nforbiddengroup\nlab1, lab2\nlab3\n\nrequiredgroup\nage\nlab1, lab2\n";
    let read = knowledge(file).unwrap();
    let allowed = [("age", "lab7"), ("lab7", "death"), ("lab3", "lab1")];
    let forbidden = [("age", "birth weight"), ("birth weight", "death"), ("lab7", "age"), ("lab2", "lab3")];
    assert!(
        allowed.iter().all(|(from, to)| read.allows(from, to))
            && !forbidden.iter().any(|(from, to)| read.allows(from, to))
    );
    assert_eq!(read.required().collect::<Vec<_>>(), [("age", "lab1"), ("age", "lab2")]);
    assert!(matches!(knowledge("forbiddengroup\na b\nrequiredirect\n"), Err(ReadError::Syntax { line: 2, .. })));
}

#[test]
fn knowledge_of_an_excluded_column_is_skipped_with_a_note() {
    let mut file = Vec::new();
    npvar::Dataset::from_matrix(gaussian(30, 4, 1)).unwrap().write_csv(&mut file).unwrap();
    let table = npvar::io::TableReader::new().exclude(["x1"]).read(&file[..]).unwrap();
    let found = Discover::new().knowledge(knowledge(KNOWLEDGE).unwrap()).fit(&table).unwrap();
    assert!(found.dag().has_edge("x2", "x3") && found.diagnostics()[0].to_string().contains("\"x1\" was skipped"));
}
