//! Which file of `src/` names an item of which other, with re-exports followed.

use std::fs;
use std::path::{Path, PathBuf};

pub struct Source {
    pub files: Vec<File>,
}

pub struct File {
    /// Below `src/`.
    pub path: String,
    pub module: Vec<String>,
    /// Without comments, and without a module of tests at the end.
    pub tokens: Vec<String>,
    /// The paths that it names, and whether each is only passed on by `pub use`.
    paths: Vec<(Vec<String>, bool)>,
}

impl File {
    pub fn folder(&self) -> &str {
        self.module.first().map_or("", String::as_str)
    }

    fn read(root: &Path, path: &Path) -> File {
        let name = path.strip_prefix(root).unwrap().to_str().unwrap().to_string();
        let parts = name.trim_end_matches(".rs").split('/');
        let module = parts.filter(|it| !["mod", "lib", "main"].contains(it)).map(String::from);
        let text = fs::read_to_string(path).unwrap();
        let tokens = tokens(text.split("#[cfg(test)]\nmod tests {").next().unwrap());
        let (mut paths, mut at) = (Vec::new(), 1);
        while at + 1 < tokens.len() {
            let is_use = tokens[at - 1] == "use";
            let is_relative = ["crate", "super", "self"].contains(&&tokens[at][..]);
            let is_visibility = tokens[at - 1] == "in";
            if tokens[at + 1] == "::"
                && tokens[at - 1] != "::"
                && (is_use || is_relative)
                && !is_visibility
            {
                let is_passed_on = is_use && at > 1 && ["pub", ")"].contains(&&tokens[at - 2][..]);
                paths.extend(tree(&tokens, &mut at).into_iter().map(|it| (it, is_passed_on)));
            } else {
                at += 1;
            }
        }
        File { module: module.collect(), path: name, tokens, paths }
    }
}

impl Source {
    pub fn read() -> Source {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
        let (mut files, mut work): (_, Vec<PathBuf>) = (Vec::new(), vec![root.clone()]);
        while let Some(path) = work.pop() {
            let name = path.to_str().unwrap();
            if path.is_dir() && !name.ends_with("/tests") {
                work.extend(fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
            } else if name.ends_with(".rs")
                && !name.ends_with("tests.rs")
                && !name.ends_with("main.rs")
            {
                files.push(File::read(&root, &path));
            }
        }
        Source { files }
    }

    /// Each file with another whose item it names, and that name.
    pub fn imports(&self) -> impl Iterator<Item = (&File, &File, &str)> {
        self.files.iter().flat_map(move |from| {
            let own = from.paths.iter().filter(|it| !it.1);
            let found = own.filter_map(move |(path, _)| {
                Some((from, self.home(from, path)?, &path.last()?[..]))
            });
            found.filter(|(from, to, _)| from.path != to.path)
        })
    }

    /// The file that defines what `path` names in `from`. `None` for another crate.
    fn home<'a>(&'a self, from: &'a File, path: &[String]) -> Option<&'a File> {
        let file = |module: &[String]| self.files.iter().find(|it| it.module == module);
        let mut module = from.module.clone();
        for (at, name) in path.iter().enumerate() {
            match &name[..] {
                "crate" => module.clear(),
                "super" => _ = module.pop(),
                "self" => {}
                _ if file(&[&module[..], &path[at..=at]].concat()).is_some() => {
                    module.push(name.clone())
                }
                _ if at == 0 => return None,
                _ => {
                    let here = file(&module)?;
                    let passed = here.paths.iter().find(|it| it.1 && it.0.last() == Some(name));
                    return passed.map_or(Some(here), |it| self.home(here, &it.0));
                }
            }
        }
        file(&module)
    }
}

fn tokens(text: &str) -> Vec<String> {
    let is_word = |it: char| it.is_alphanumeric() || it == '_';
    let mut tokens: Vec<String> = Vec::new();
    for mut rest in text.lines().filter(|line| !line.trim_start().starts_with("//")) {
        while let Some(first) = rest.chars().next() {
            let end = match first {
                ':' if rest.starts_with("::") => 2,
                _ if is_word(first) => rest.find(|it| !is_word(it)).unwrap_or(rest.len()),
                _ => first.len_utf8(),
            };
            tokens.extend((!first.is_whitespace()).then(|| rest[..end].to_string()));
            rest = &rest[end..];
        }
    }
    tokens
}

/// The paths of the tree that starts at `at`, such as `a::{b, c::d}`.
fn tree(tokens: &[String], at: &mut usize) -> Vec<Vec<String>> {
    let first = &tokens[*at];
    *at += 1;
    if first == "{" {
        let mut paths = Vec::new();
        while tokens[*at] != "}" {
            paths.extend(tree(tokens, at));
            *at += if tokens[*at] == "as" { 2 } else { 0 };
            *at += usize::from(tokens[*at] == ",");
        }
        *at += 1;
        return paths;
    }
    if tokens[*at] != "::" {
        return vec![vec![first.clone()]];
    }
    *at += 1;
    tree(tokens, at).into_iter().map(|rest| [vec![first.clone()], rest].concat()).collect()
}
