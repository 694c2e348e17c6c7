//! Compiles the contract with protox, so that a build needs no `protoc`.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

const PROTO_ROOT: &str = "../../proto";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={PROTO_ROOT}");
    let out_dir = PathBuf::from(env::var("OUT_DIR")?);

    let mut compiler = protox::Compiler::new([PROTO_ROOT])?;
    compiler.include_imports(true).include_source_info(true);

    // Reflection and JSON cover the public package alone, so its descriptors are taken first.
    compiler.open_files(files_in("turnlog/v1")?)?;
    let public = compiler.encode_file_descriptor_set();
    fs::write(out_dir.join("descriptors.bin"), &public)?;
    pbjson_build::Builder::new().register_descriptors(&public)?.btree_map(["."]).build(&[".turnlog.v1"])?;

    compiler.open_files(files_in("turnlog/internal/v1")?)?;
    tonic_prost_build::configure()
        .compile_well_known_types(true)
        .extern_path(".google.protobuf", "::pbjson_types")
        // Equal events must have equal bytes.
        .btree_map(".")
        .bytes(".")
        // Most events have no source, and every event would pay for its size.
        .boxed(".turnlog.v1.Event.source")
        .boxed(".turnlog.v1.RunStarted.assignment")
        .boxed(".turnlog.v1.InputQueued.assignment")
        .boxed(".turnlog.v1.InteractionResolved.actor")
        .boxed(".turnlog.v1.Feedback.actor")
        .boxed(".turnlog.internal.v1.Grant.run")
        .compile_fds(compiler.file_descriptor_set())?;

    Ok(())
}

fn files_in(package: &str) -> std::io::Result<Vec<PathBuf>> {
    let entries = fs::read_dir(Path::new(PROTO_ROOT).join(package))?;
    let mut files = entries.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    files.sort();
    Ok(files)
}
