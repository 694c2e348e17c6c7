//! Where the programs are, and how to install one that is missing.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::Error;

const OLDEST_POSTGRES: u32 = 15;
/// Debian keeps `nats-server` off a plain user's PATH, and a cleared environment has no PATH at all.
const USUAL_FOLDERS: [&str; 6] = [
    "/usr/local/bin",
    "/usr/bin",
    "/usr/sbin",
    "/bin",
    "/opt/homebrew/bin",
    "/home/linuxbrew/.linuxbrew/bin",
];
/// Where packages keep a folder for each Postgres major, and how the names of those folders begin.
const POSTGRES_HOMES: [(&str, &str); 5] = [
    ("/usr/lib/postgresql", ""),
    ("/usr", "pgsql-"),
    ("/opt/homebrew/opt", "postgresql"),
    ("/usr/local/opt", "postgresql"),
    ("/home/linuxbrew/.linuxbrew/opt", "postgresql"),
];

/// Fails unless Postgres and NATS are both installed, with one command that installs all that is missing.
pub fn require_servers() -> Result<(), Error> {
    match (postgres(None), nats_server()) {
        (Err(Error::Missing { program, .. }), Err(_)) => {
            let advice = advice("both", "postgresql nats-server", "postgresql@17 nats-server");
            Err(Error::Missing { program, advice: format!("Nor is nats-server. {advice}") })
        }
        (postgres, nats) => postgres.and(nats).map(drop),
    }
}

pub fn nats_server() -> Result<PathBuf, Error> {
    find("nats-server").ok_or_else(|| missing("nats-server", "nats-server", "nats-server"))
}

pub fn setpriv() -> Result<PathBuf, Error> {
    find("setpriv").ok_or_else(|| Error::Missing {
        program: "setpriv".to_owned(),
        advice: "Postgres does not run as root: install util-linux, or run as another user".to_owned(),
    })
}

pub fn unshare() -> Result<PathBuf, Error> {
    find("unshare").ok_or_else(|| Error::Missing {
        program: "unshare".to_owned(),
        advice: "A small disk needs Linux: install util-linux".to_owned(),
    })
}

/// The folder of `postgres` and `initdb`: those of `major` if data demands one, or else the newest.
pub fn postgres(major: Option<u32>) -> Result<PathBuf, Error> {
    let installed =
        search_path().chain(postgres_homes()).filter_map(|bin| Some((postgres_major(&bin)?, bin)));
    let usable =
        installed.filter(|(found, _)| major.map_or(*found >= OLDEST_POSTGRES, |major| *found == major));

    // Among equals the first wins, which is the one on the PATH.
    let newest = usable.min_by_key(|(found, _)| std::cmp::Reverse(*found));
    newest.map(|(_, bin)| bin).ok_or_else(|| match major {
        Some(major) => missing(
            &format!("Postgres {major}, which made this data,"),
            &format!("postgresql-{major}"),
            &format!("postgresql@{major}"),
        ),
        None => missing(&format!("Postgres {OLDEST_POSTGRES} or later"), "postgresql", "postgresql@17"),
    })
}

fn postgres_homes() -> impl Iterator<Item = PathBuf> {
    POSTGRES_HOMES.into_iter().flat_map(|(home, prefix)| {
        let entries = fs::read_dir(home).into_iter().flatten().flatten();
        entries
            .filter(move |entry| entry.file_name().to_string_lossy().starts_with(prefix))
            .map(|entry| entry.path().join("bin"))
    })
}

fn postgres_major(bin: &Path) -> Option<u32> {
    if !is_program(&bin.join("initdb")) {
        return None;
    }
    let output = Command::new(bin.join("postgres")).arg("--version").current_dir("/").output().ok()?;

    // As in `postgres (PostgreSQL) 15.18 (Debian 15.18-0+deb12u1)`, or `18beta1`.
    let version = String::from_utf8_lossy(&output.stdout);
    version.split(|c: char| !c.is_ascii_digit()).find(|digits| !digits.is_empty())?.parse().ok()
}

fn find(name: &str) -> Option<PathBuf> {
    search_path().map(|folder| folder.join(name)).find(|path| is_program(path))
}

fn search_path() -> impl Iterator<Item = PathBuf> {
    let path: Vec<_> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
    path.into_iter().filter(|folder| folder.is_absolute()).chain(USUAL_FOLDERS.map(PathBuf::from))
}

fn is_program(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}

fn missing(program: &str, debian_package: &str, homebrew_formula: &str) -> Error {
    Error::Missing { program: program.to_owned(), advice: advice("it", debian_package, homebrew_formula) }
}

fn advice(what: &str, debian_packages: &str, homebrew_formulas: &str) -> String {
    if find("apt-get").is_some() {
        let sudo = if rustix::process::geteuid().is_root() { "" } else { "sudo " };
        let command = format!("{sudo}apt-get update && {sudo}apt-get install -y {debian_packages}");
        format!("Put {what} on the PATH, or install {what} with: {command}")
    } else if cfg!(target_os = "macos") || find("brew").is_some() {
        format!("Put {what} on the PATH, or install {what} with: brew install {homebrew_formulas}")
    } else {
        format!("Install {what} from your system's packages (on Debian: {debian_packages}), onto the PATH")
    }
}
