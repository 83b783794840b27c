//! The `npvar` command, run as a user runs it.

use std::fs::{self, File};
use std::process::{Command, Output, Stdio};

use tempfile::TempDir;

/// A folder with `table.csv` and its true edges in `true.csv`.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.output("simulate --graph chain --variables 4 --output table.csv --edges true.csv");
        folder
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_npvar"));
        command.args(arguments.split(' ')).current_dir(&self.0);
        command
    }

    /// The standard output of a run that succeeds.
    fn output(&self, arguments: &str) -> String {
        let Output { status, stdout, stderr } = self.command(arguments).output().unwrap();
        assert!(status.success(), "{arguments}: {}", String::from_utf8_lossy(&stderr));
        String::from_utf8(stdout).unwrap()
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.0.path().join(name), text).unwrap();
    }
}

#[test]
fn simulate_fit_and_compare_work_together() {
    let folder = Folder::new();
    for method in
        ["discover", "discover --noise equal --bootstrap 3", "fit", "fit --regressor knn", "fit --published --eta 0.1"]
    {
        folder.output(&format!("{method} table.csv --format csv --output found.csv --seed 1 --threads 2"));
        assert!(folder.read("found.csv").starts_with("from,to,"));
        assert!(
            folder.output("compare found.csv true.csv --format csv").ends_with("\n0,3,0,0,0,1.000,1.000,0\n"),
            "{method}"
        );
    }
}

#[test]
fn compare_points_out_a_name_that_one_list_spells_differently() {
    let folder = Folder::new();
    folder.write("found.csv", &folder.read("true.csv").replace("x1", "X1"));
    let notes = folder.command("compare found.csv true.csv").output().unwrap().stderr;
    assert!(String::from_utf8(notes).unwrap().contains("only found.csv names \"X1\";"));
}

#[test]
fn every_format_and_the_report_are_written() {
    let folder = Folder::new();
    let starts = [
        ("table", "from  to  sign"),
        ("json", "{"),
        ("dot", "digraph"),
        ("graphml", "<?xml"),
        ("mermaid", "flowchart"),
        ("matrix", "from\\to"),
        ("svg", "<svg"),
    ];
    for (format, start) in starts {
        assert!(folder.output(&format!("discover table.csv --format {format}")).starts_with(start));
    }
    folder.output("fit table.csv --report page.html --seed 5");
    assert!(
        folder.read("page.html").contains("npvar fit table.csv <code>--report</code> page.html <code>--seed</code> 5")
    );
}

#[test]
fn standard_input_and_knowledge_are_read() {
    let folder = Folder::new();
    folder.write("known.txt", "requiredirect\nx3 x0\n");
    let table = File::open(folder.0.path().join("table.csv")).unwrap();
    let output = folder.command("discover - --knowledge known.txt --format csv").stdin(table).output().unwrap();
    assert!(String::from_utf8(output.stdout).unwrap().contains("\nx3,x0,"));
}

#[test]
fn notes_and_warnings_go_to_standard_error_with_no_bar() {
    let folder = Folder::new();
    folder.write("gaps.csv", &(folder.output("simulate --standardise") + "1,2,3,4,5,6,7,8,9,NA\n"));
    let output = folder.command("fit gaps.csv --missing drop-rows --format csv").output().unwrap();
    let messages = String::from_utf8(output.stderr).unwrap();
    assert!(
        messages.starts_with("note: 1 row with missing values was dropped.\n")
            && messages.contains("\nwarning: The columns look standardised.")
    );
    assert!(output.status.success() && !messages.contains('\u{1b}'));
}

#[test]
fn a_fault_exits_with_2_and_writes_nothing() {
    let folder = Folder::new();
    let table = folder.read("table.csv");
    folder.write("bad.csv", &(table.clone() + "1,2,oops,4\n"));
    folder.write("known.txt", "requiredirect\nx3 age\n");
    folder.write("old.csv", "as it was");
    let faults = [
        ("fit bad.csv --output old.csv", "bad.csv: line 1002, column 3"),
        ("fit absent.csv", "absent.csv"),
        ("discover .", "a folder"),
        ("fit table.csv --eta -1", "eta is -1"),
        ("fit table.csv --regressor magic", "--regressor"),
        ("fit table.csv --threads 0", "--threads"),
        ("discover table.csv --knowledge known.txt", "known.txt: line 2: there is no variable named \"age\""),
        ("discover table.csv --output ./table.csv", "this is an input"),
        ("discover table.csv --output a --report a", "two outputs"),
        ("discover table.csv --report absent/page.html", "absent/page.html"),
        ("compare table.csv true.csv", "table.csv: line 1"),
        ("simulate --rows 3", "at least 20"),
    ];
    for (arguments, expected) in faults {
        let Output { status, stdout, stderr } = folder.command(arguments).output().unwrap();
        let message = String::from_utf8(stderr).unwrap();
        assert!(status.code() == Some(2) && stdout.is_empty() && message.contains(expected), "{arguments}: {message}");
    }
    assert_eq!((folder.read("table.csv"), &folder.read("old.csv")[..]), (table, "as it was"));
    assert_eq!(fs::read_dir(&folder.0).unwrap().count(), 5);
}

#[test]
fn a_closed_pipe_ends_the_program_quietly() {
    let folder = Folder::new();
    for arguments in ["simulate --rows 20000", "fit table.csv", "compare true.csv true.csv"] {
        let (_, writer) = std::io::pipe().unwrap();
        let output = folder.command(arguments).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert!(output.status.success() && !String::from_utf8_lossy(&output.stderr).contains("error"), "{arguments}");
    }
}

impl Folder {
    /// The standard error of a run, whether or not it succeeds.
    fn messages(&self, arguments: &str) -> String {
        String::from_utf8(self.command(arguments).output().unwrap().stderr).unwrap()
    }
}

#[test]
fn the_format_follows_the_output_s_name_and_compare_reads_each() {
    let folder = Folder::new();
    for (name, start) in [("g.svg", "<svg"), ("g.CSV", "from,to"), ("g.html", "<!DOCTYPE"), ("g.txt", "from  to")] {
        folder.output(&format!("discover table.csv -o {name}"));
        assert!(folder.read(name).starts_with(start), "{name}");
    }
    for format in ["csv", "matrix", "json", "dagitty", "tetrad"] {
        folder.output(&format!("fit table.csv --format {format} -o found"));
        let scores = folder.output("compare found true.csv");
        assert!(scores.starts_with("shd        0\n") && scores.ends_with("arrow_recall 1.000\n"), "{format}: {scores}");
    }
    assert!(
        folder
            .output("discover table.csv --format csv --details")
            .starts_with("from,to,strength,decided,sign,reason,confounded,confidence\n")
    );
}

#[test]
fn messages_name_options_and_the_way_past_bad_columns() {
    let folder = Folder::new();
    folder.output("simulate --graph chain --variables 3 --labels 1 --gaps 0.1 -o labels.csv");
    let refusal = folder.messages("fit labels.csv");
    assert!(
        refusal.contains("use discover") && refusal.contains("use --exclude x") && !refusal.contains('`'),
        "{refusal}"
    );
    assert!(
        folder
            .messages("discover labels.csv --first x0 --penalty 2")
            .starts_with("note: Read 1000 rows and 3 variables: 3 of categories")
    );
    assert!(folder.messages("discover labels.csv --missing refuse").contains("--missing drop-rows"));
    assert!(
        folder.messages("discover table.csv -o new/").contains("a folder") && !folder.0.path().join("new").exists()
    );
    assert!(folder.messages("simulate --variables 10000 --degree 4000 --rows 1000000").contains("which is the limit"));
}

#[test]
fn effect_and_check_take_a_drawn_graph() {
    let folder = Folder::new();
    folder.write("drawn.txt", "dag { x0 [exposure] x2 [outcome] x0 -> x1 -> x2; x0 -> x2; x3 }");
    let json = |arguments: &str| serde_json::from_str::<serde_json::Value>(&folder.output(arguments)).unwrap();
    let effect = json("effect table.csv --graph true.csv --cause x0 --on x1 --from -1 --to 1 --format json");
    assert!(
        (effect["contrasts"][0]["estimate"].as_f64().unwrap() - 2.0 * 1f64.sin()).abs() < 0.2
            && effect["adjusted_for"] == serde_json::json!([])
    );
    assert!(folder.output("effect table.csv --graph drawn.txt --report e.html").contains("raises the mean of x2"));
    let check = json("check table.csv drawn.txt --format json --report c.html");
    assert_eq!([&check["missing"][0]["from"], &check["unsupported"][0]["from"]], ["x2", "x0"]);
    assert!(
        folder.read("e.html").contains("<section id=\"effect\">")
            && folder.read("c.html").contains("<section id=\"check\">")
    );
    folder.output("check table.csv drawn.txt --mended mended.txt");
    assert_eq!(check["mended"], folder.read("mended.txt"));
    assert!(folder.output("check table.csv mended.txt").starts_with("The table has nothing to say"));
    assert!(!folder.command("check table.csv drawn.txt --mended drawn.txt").output().unwrap().status.success());
    folder.write("drawn.txt", "dag { x0 -> age }");
    assert!(folder.messages("check table.csv drawn.txt").contains("drawn.txt: there is no variable named \"age\""));
}

#[cfg(unix)]
#[test]
fn output_goes_through_devices_and_links() {
    let folder = Folder::new();
    let at = |name: &str| folder.0.path().join(name);
    folder.write("log.txt", "before\n");
    for device in ["/dev/stdout", "/dev/fd/1"] {
        let log = File::options().append(true).open(at("log.txt")).unwrap();
        assert!(
            folder.command(&format!("fit table.csv --format csv -o {device}")).stdout(log).status().unwrap().success()
        );
    }
    assert_eq!(folder.read("log.txt"), "before\n".to_owned() + &folder.output("fit table.csv --format csv").repeat(2));
    std::os::unix::fs::symlink("target.csv", at("dangling.csv")).unwrap();
    fs::hard_link(at("log.txt"), at("twin.csv")).unwrap();
    for (link, target) in [("dangling.csv", "target.csv"), ("twin.csv", "log.txt")] {
        folder.output(&format!("fit table.csv -o {link}"));
        assert!(folder.read(target).starts_with("from,to") && at("dangling.csv").is_symlink());
    }
}

#[cfg(unix)]
#[test]
fn an_interrupted_write_leaves_nothing() {
    let folder = Folder::new();
    let mut run =
        folder.command("simulate --rows 1000000 --variables 10 --mechanism linear -o long.csv").spawn().unwrap();
    while fs::read_dir(&folder.0).unwrap().count() == 2 && run.try_wait().unwrap().is_none() {
        std::thread::yield_now();
    }
    Command::new("sh").args(["-c", &format!("kill -TERM {}", run.id())]).status().unwrap();
    assert_eq!((run.wait().unwrap().code(), fs::read_dir(&folder.0).unwrap().count()), (None, 2));
}

#[test]
fn an_output_is_what_its_name_says_or_is_refused() {
    let folder = Folder::new();
    for name in ["x.png", "x.pdf", "x.xlsx"] {
        assert!(
            folder.messages(&format!("discover table.csv -o {name}")).starts_with("error")
                && !folder.0.path().join(name).exists()
        );
    }
    folder.output("effect table.csv --cause x0 --on x1 -o e.html");
    assert!(folder.read("e.html").starts_with("<!DOCTYPE"));
    let mut permissions = fs::metadata(folder.0.path().join("e.html")).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(folder.0.path().join("e.html"), permissions).unwrap();
    assert!(folder.messages("discover table.csv -o e.html").contains("read-only"));
    assert!(folder.messages("fit table.csv").starts_with("note: Read 1000 rows"));
}

#[test]
fn an_undecided_answer_ends_with_the_option_that_settles_it() {
    let folder = Folder::new();
    folder.write("open.txt", "dag { x0 -- x1; x1 -> x2; x2 -> x3; x0 -> x2 }");
    folder.output("simulate --variables 4 --degree 2 --mechanism linear --rows 3000 --output dense.csv");
    let question = "what-if dense.csv --shift x1=0.5";
    let undecided = folder.output(&format!("{question} --graph open.txt"));
    assert!(undecided.starts_with("With x1 raised by 0.5"), "{undecided}");
    let (_, option) = undecided.trim_end().rsplit_once(": ").unwrap();
    assert_eq!(option, "--before x0");
    let settled: serde_json::Value =
        serde_json::from_str(&folder.output(&format!("{question} {option} --format json"))).unwrap();
    assert!(settled["status"] == "estimated" && settled["set"][0]["shift"] == 0.5, "{settled}");
    assert!(
        folder
            .output("what-if dense.csv --scale x1=1.1 --set x0=0")
            .starts_with("With x0 set to 0 and x1 multiplied by 1.1,")
    );
    assert!(folder.output("effect dense.csv --cause x1 --on x2 --before=").contains("It adjusts for nothing."));
    let drivers: serde_json::Value =
        serde_json::from_str(&folder.output("drivers table.csv --on x2 --format json")).unwrap();
    assert!(drivers["drivers"][0]["name"] == "x1" && drivers["drivers"][0]["low"].is_f64(), "{drivers}");
}

#[test]
fn what_if_and_explain_take_a_saved_result() {
    let folder = Folder::new();
    folder.output("discover table.csv --first x0 --output saved.json");
    let answer: serde_json::Value =
        serde_json::from_str(&folder.output("what-if table.csv --set x1=-1 --graph saved.json --format json")).unwrap();
    let x2 = answer["variables"].as_array().unwrap().iter().find(|own| own["name"] == "x2").unwrap();
    assert!((x2["estimate"].as_f64().unwrap() + 1f64.sin()).abs() < 0.15 && x2["low"].is_f64(), "{x2}");

    folder.write("row.csv", "note;x3;x2;x1;x0\nseen twice;0,1;;0,2;9,5\n");
    let text = folder.output("explain table.csv row.csv --graph saved.json");
    assert!(
        text.starts_with("Unusual rows: 1 of 1") && text.lines().nth(3).unwrap().starts_with("1    x0     9.5"),
        "{text}"
    );
    folder.write("ones.csv", "x0,x1,x2,x3\n1,1,1,1\n,1,1,1\n");
    let answer: serde_json::Value =
        serde_json::from_str(&folder.output("explain table.csv ones.csv --format json")).unwrap();
    assert!(answer["rows"][1]["causes"].as_array().unwrap().iter().all(|cause| cause["name"] != "x0"), "{answer}");
    folder.write("short.csv", "x3,x2,x1\n1,2,3\n");
    for (arguments, message) in [
        ("explain table.csv short.csv", "short.csv: there is no variable named \"x0\""),
        ("what-if table.csv --set x1", "--set takes"),
    ] {
        let Output { status, stderr, .. } = folder.command(arguments).output().unwrap();
        assert!(
            status.code() == Some(2) && String::from_utf8_lossy(&stderr).contains(message),
            "{}",
            String::from_utf8_lossy(&stderr)
        );
    }
}

#[test]
fn a_saved_model_predicts_draws_and_explains_with_no_table() {
    let folder = Folder::new();
    folder.output("simulate --graph chain --variables 4 --labels 0.3 --gaps 0.05 --seed 2 --output mixed.csv");
    folder.output("discover mixed.csv --save mixed.npvar");
    let from_table = folder.output("explain mixed.csv mixed.csv --format json");
    assert_eq!(folder.output("explain mixed.npvar mixed.csv --format json --report page.html"), from_table);
    assert!(folder.read("page.html").contains("Plots need the table"));

    folder.output("fit table.csv --save model.json");
    assert!(folder.output("effect table.csv --cause x0 --on x1 --graph model.json").starts_with("Setting x0"));
    fs::remove_file(folder.0.path().join("table.csv")).unwrap();
    folder.write("rows.csv", "id,x0\na,1\n,\nc,-1\n");
    let predicted = folder.output("predict model.json rows.csv --on x1");
    let lines: Vec<&str> = predicted.lines().collect();
    assert!(lines.len() == 4 && lines[0] == "prediction" && lines[2] == "NA", "{predicted}");
    assert!((lines[1].parse::<f64>().unwrap() - 1f64.sin()).abs() < 0.15);
    let drawn = folder.output("sample model.json --rows 3 --set x0=2");
    assert_eq!(drawn.lines().filter(|line| line.starts_with("2.0,")).count(), 3);
    folder.write("faulty.csv", "x0,x1,x2,x3\n0,0,-inf,0\n");
    assert!(folder.output("explain model.json faulty.csv").contains("\n1    x2     -inf"));

    folder.output("discover mixed.csv --output graph.json");
    for (arguments, expected) in [
        ("sample graph.json", "graph.json: this holds only a graph"),
        ("sample mixed.csv", "not a model"),
        ("predict model.json rows.csv --on x2", "x1"),
        ("explain model.json faulty.csv --group x0", "no options of learning"),
        ("discover mixed.csv --save mixed.csv", "this is an input"),
    ] {
        let Output { status, stdout, stderr } = folder.command(arguments).output().unwrap();
        let message = String::from_utf8(stderr).unwrap();
        assert!(status.code() == Some(2) && stdout.is_empty() && message.contains(expected), "{arguments}: {message}");
    }
}
