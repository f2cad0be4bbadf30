//! Help, shell completions and man pages.

use assert_cmd::cargo::cargo_bin_cmd;

fn output(arguments: &[&str]) -> String {
    let assert = cargo_bin_cmd!("wavelens")
        .args(arguments)
        .assert()
        .success();
    String::from_utf8(assert.get_output().stdout.clone()).unwrap()
}

fn commands() -> Vec<String> {
    let help = output(&["--help"]);
    let lines = help.lines().skip_while(|&line| line != "Commands:").skip(1);
    let names = lines.map_while(|line| line.split_whitespace().next());
    let names: Vec<_> = names.filter(|&it| it != "help").map(String::from).collect();
    assert!(names.len() > 5, "{help}");
    names
}

#[test]
fn every_command_has_examples_completions_and_a_page() {
    let folder = tempfile::tempdir().unwrap();
    output(&["manual", folder.path().to_str().unwrap()]);
    assert!(folder.path().join("wavelens.1").exists());
    let scripts = ["bash", "zsh", "fish", "powershell"].map(|it| output(&["completions", it]));
    for command in commands() {
        let example = format!("  wavelens {command} ");
        assert!(
            output(&[&command, "--help"]).contains(&example),
            "{command}"
        );
        let page = folder.path().join(format!("wavelens-{command}.1"));
        assert!(
            std::fs::read_to_string(page).unwrap().contains(&example),
            "{command}"
        );
        assert!(scripts.iter().all(|script| script.contains(&command)));
    }
}
