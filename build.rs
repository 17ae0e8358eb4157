//! Generates the C headers with cbindgen, and names the shared library.
//!
//! The headers go to the build folder. `tests/headers.rs` holds the copies in `include/` to them.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

use cbindgen::{Builder, Config, DocumentationStyle, Language, Style};

use self::Section::{Always, Conditional};

struct Header {
    path: &'static str,
    guard: &'static str,
    /// The file in `src/capi/rules` that introduces it.
    introduction: &'static str,
    /// Its macros, and what it includes besides the standard headers.
    preamble: &'static str,
    sections: &'static [Section],
}

/// The declarations of a module of `src/capi`.
enum Section {
    Always(&'static str),
    /// With the preprocessor's line that opens it.
    Conditional(&'static str, &'static str),
}

// C99 forbids repeating a typedef, so `common.rs` is declared by whichever header comes first.
const HEADERS: [Header; 3] = [
    Header {
        path: "mxnet/c_api.h",
        guard: "MXNET_C_API_H_",
        introduction: "api.txt",
        preamble: "#define MXNET_DLL\n\n#ifdef __cplusplus\n#define DEFAULT(x) = x\n#else\n#define DEFAULT(x)\n#endif",
        sections: &[
            Conditional("common.rs", "#ifndef MXNET_C_PREDICT_API_H_"),
            Always("api/types.rs"),
            Always("api/system.rs"),
            Always("api/ndarray.rs"),
            Always("api/sparse.rs"),
            Always("api/files.rs"),
            Always("api/operators.rs"),
            Always("api/autograd.rs"),
            Always("api/symbol.rs"),
            Always("api/inference.rs"),
            Always("api/binding.rs"),
            Always("api/executor.rs"),
            Always("api/cached_op.rs"),
            Always("api/kvstore.rs"),
            Always("api/iterators.rs"),
            Always("api/records.rs"),
            Always("api/custom/mod.rs"),
            Always("api/extensions.rs"),
            Always("api/rewrites.rs"),
            Always("api/dlpack.rs"),
            Always("api/shared.rs"),
            Always("api/rtc.rs"),
            Always("api/profiler.rs"),
            Always("api/profiler_objects.rs"),
            Always("api/functions.rs"),
            Always("api/refused.rs"),
            Always("api/unexported.rs"),
            Conditional("api/tvm.rs", "#if defined(MXNET_USE_TVM_OP) && MXNET_USE_TVM_OP"),
        ],
    },
    Header {
        path: "mxnet/c_predict_api.h",
        guard: "MXNET_C_PREDICT_API_H_",
        introduction: "predict.txt",
        preamble: "#define MXNET_DLL",
        sections: &[Conditional("common.rs", "#ifndef MXNET_C_API_H_"), Always("predict.rs")],
    },
    Header {
        path: "nnvm/c_api.h",
        guard: "NNVM_C_API_H_",
        introduction: "nnvm.txt",
        preamble: "#include \"../mxnet/c_api.h\"\n\n#define NNVM_DLL __attribute__((visibility(\"default\")))",
        sections: &[Always("nnvm.rs")],
    },
];

/// The typedefs that name a function's type in C, where Rust can only name a pointer to it.
const FUNCTION_TYPES: [&str; 3] =
    ["MXKVStoreUpdater", "MXKVStoreStrUpdater", "MXKVStoreServerController"];

/// The last arguments that C++ callers leave out, which Rust has no way to say.
const DEFAULT_ARGUMENTS: [(&str, &[&str]); 8] = [
    ("MXSymbolGetAtomicSymbolInfo", &["NULL"]),
    ("MXFuncGetInfo", &["NULL"]),
    ("MXCreateCachedOpEX", &["false"]),
    ("MXKVStoreGetNumDeadNode", &["60"]),
    ("MXEnginePushAsync", &["NULL", "0", "NULL", "false"]),
    ("MXEnginePushAsyncND", &["NULL", "0", "NULL", "false"]),
    ("MXEnginePushSync", &["NULL", "0", "NULL"]),
    ("MXEnginePushSyncND", &["NULL", "0", "NULL"]),
];

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=src/capi");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    for argument in naming_arguments(&out)? {
        println!("cargo::rustc-cdylib-link-arg={argument}");
    }

    let folder = out.join("include");
    for header in &HEADERS {
        let path = folder.join(header.path);
        fs::create_dir_all(path.parent().unwrap_or(Path::new(".")))?;
        fs::write(path, generate(header)?)?;
    }
    Ok(())
}

/// The linker's arguments that give the library the name by which programs ask for it.
fn naming_arguments(out: &Path) -> Result<Vec<String>, Box<dyn Error>> {
    let (system, toolchain) = (env::var("CARGO_CFG_TARGET_OS")?, env::var("CARGO_CFG_TARGET_ENV")?);
    Ok(match (system.as_str(), toolchain.as_str()) {
        // Worker threads and thread-local destructors run our code, so it must outlive `dlclose`.
        ("linux", _) => vec!["-Wl,-soname,libmxnet.so".into(), "-Wl,-z,nodelete".into()],
        ("macos", _) => vec!["-Wl,-install_name,@rpath/libmxnet.dylib".into()],
        // Cargo calls the file mxnet.dll. This puts MXNet's name for it into the import library.
        ("windows", "gnu") => {
            let definition = out.join("name.def");
            fs::write(&definition, "LIBRARY libmxnet.dll\n")?;
            vec![definition.display().to_string()]
        }
        _ => Vec::new(),
    })
}

fn generate(header: &Header) -> Result<String, Box<dyn Error>> {
    let Header { guard, introduction, preamble, .. } = header;
    let read = |name: &str| fs::read_to_string(format!("src/capi/rules/{name}"));
    let rules = comment(format!("{}\n{}", read(introduction)?, read("common.txt")?).lines());
    let section = |section: &Section| match section {
        Always(module) => declarations(module),
        Conditional(module, opening) => {
            Ok(format!("{opening}\n\n{}\n#endif\n", declarations(module)?))
        }
    };
    let sections = header.sections.iter().map(section).collect::<Result<Vec<_>, _>>()?.join("\n");
    Ok(format!(
        "/* Generated by cbindgen from src/capi; `make headers` updates it. */\n\n{rules}\n\
         #ifndef {guard}\n#define {guard}\n\n\
         #include <stdbool.h>\n#include <stddef.h>\n#include <stdint.h>\n\n{preamble}\n\n\
         #ifdef __cplusplus\nextern \"C\" {{\n#endif\n\n{sections}\n\
         #ifdef __cplusplus\n}}\n#endif\n\n#endif /* {guard} */\n"
    ))
}

fn comment<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    let lines: Vec<_> = lines.map(|line| format!(" * {line}").trim_end().to_owned()).collect();
    format!("/*\n{}\n */\n", lines.join("\n"))
}

/// A module's types and functions in C, under the first paragraph of its own comment.
fn declarations(module: &str) -> Result<String, Box<dyn Error>> {
    let source = format!("src/capi/{module}");
    let (code, rule) = (fs::read_to_string(&source)?, "=".repeat(96));
    let paragraph = code.lines().map_while(|line| line.strip_prefix("//! "));
    let heading = comment([rule.as_str()].into_iter().chain(paragraph).chain([rule.as_str()]));

    let mut config = Config {
        language: Language::C,
        usize_is_size_t: true,
        style: Style::Both,
        documentation_style: DocumentationStyle::Doxy,
        no_includes: true,
        ..Config::default()
    };
    config.export.include = declared_types(&source)?;

    let mut text = Vec::new();
    Builder::new().with_config(config).with_src(&source).generate()?.write(&mut text);
    // Rust marks an unused argument with an underscore; C has no use for it.
    let mut text = String::from_utf8(text)?.replace(" _", " ").replace("*_", "*");
    for name in FUNCTION_TYPES {
        text = text.replace(&format!("(*{name})"), &format!("({name})"));
    }
    for (function, defaults) in DEFAULT_ARGUMENTS {
        let Some(start) = text.find(&format!("int {function}(")) else { continue };
        let mut end = start + text[start..].find(");").ok_or("a declaration has no end")?;
        for default in defaults.iter().rev() {
            text.insert_str(end, &format!(" DEFAULT({default})"));
            end = text[..end].rfind(',').ok_or("a declaration has too few arguments")?;
        }
    }
    Ok(format!("{heading}\n{}\n", text.trim()))
}

/// cbindgen leaves out the types that no function mentions, but callers use those too. They are
/// in the source itself, or for a folder in its `types.rs`.
fn declared_types(source: &str) -> Result<Vec<String>, Box<dyn Error>> {
    let text = fs::read_to_string(source.replace("mod.rs", "types.rs"))?;
    let name = |line: &str| {
        let rest = ["pub type ", "pub enum ", "pub struct "]
            .iter()
            .find_map(|start| line.strip_prefix(start))?;
        rest.split(' ').next().map(String::from)
    };
    Ok(text.lines().filter_map(name).collect())
}
