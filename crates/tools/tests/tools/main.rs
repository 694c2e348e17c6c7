//! The tools, on real files and processes.

#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod commands;
mod files;
mod secrets;

use std::fs;
use std::path::PathBuf;

use serde_json::Value;
use tempfile::TempDir;
use turnlog_tools::{Commands, Limits, Output, Workspace};

/// A workspace, inside a scratch folder that also holds its backups and a file named `outside`.
struct Scratch {
    folder: TempDir,
    workspace: Workspace,
}

impl Scratch {
    fn new(commands: Commands) -> Self {
        let folder = TempDir::new().unwrap();
        let root = folder.path().join("root");
        fs::create_dir(&root).unwrap();
        fs::write(folder.path().join("outside"), "private").unwrap();

        let limits = Limits { max_output_bytes: 200, max_file_bytes: 10_000, ..Limits::default() };
        let workspace = Workspace::open(&root, &folder.path().join("backups"), commands, limits).unwrap();
        Self { folder, workspace }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join("root").join(name)
    }

    fn put(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    fn get(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    async fn run(&self, tool: &str, arguments: Value) -> Output {
        self.workspace.run(tool, &arguments.to_string()).await
    }

    async fn succeeds(&self, tool: &str, arguments: Value) -> String {
        let output = self.run(tool, arguments).await;
        assert!(!output.is_error, "{output:?}");
        output.text
    }

    async fn fails(&self, tool: &str, arguments: Value, cause: &str) {
        let output = self.run(tool, arguments.clone()).await;
        assert!(output.is_error && output.text.contains(cause), "{tool} {arguments}: {output:?}");
    }
}
