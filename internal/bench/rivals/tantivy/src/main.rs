//! Drives Tantivy for the benchmark.
//!
//!   tantivy-bench index CORPUS.jsonl DIR     builds one merged segment
//!   tantivy-bench search DIR QUERIES.tsv     prints mode, class, mean time and hits
//!   tantivy-bench ingest FOLDER DIR THREADS  indexes and stores raw files; prints seconds, bytes and files

use std::error::Error;
use std::fs::{self, File};
use std::hint::black_box;
use std::io::{BufRead, BufReader};
use std::time::{Duration, Instant};

use tantivy::collector::{Count, TopDocs};
use tantivy::indexer::NoMergePolicy;
use tantivy::query::QueryParser;
use tantivy::schema::{IndexRecordOption, STORED, Schema, TEXT, TextFieldIndexing, TextOptions};
use tantivy::{Index, IndexWriter, doc};

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

const MEMORY_PER_THREAD: usize = 500 << 20;

// The same rule as the other engines' drivers: see internal/bench/timing.go.
const MIN_ROUNDS: usize = 3;
const MAX_ROUNDS: usize = 15;
const CLASS_BUDGET: Duration = Duration::from_secs(1);

fn main() -> Outcome {
    let args: Vec<String> = std::env::args().skip(1).collect();
    match args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["index", corpus, dir] => index(corpus, dir),
        ["search", dir, queries] => search(dir, queries),
        ["ingest", folder, dir, threads] => ingest(folder, dir, threads.parse()?),
        _ => Err("usage: index CORPUS.jsonl DIR | search DIR QUERIES.tsv | ingest FOLDER DIR THREADS".into()),
    }
}

fn index(corpus: &str, dir: &str) -> Outcome {
    let indexing = TextFieldIndexing::default()
        .set_tokenizer("whitespace")
        .set_index_option(IndexRecordOption::WithFreqsAndPositions);
    let mut schema = Schema::builder();
    let text = schema.add_text_field("text", TextOptions::default().set_indexing_options(indexing));
    fs::create_dir_all(dir)?;
    let index = Index::create_in_dir(dir, schema.build())?;
    let mut writer: IndexWriter = index.writer_with_num_threads(1, 4 * MEMORY_PER_THREAD)?;
    writer.set_merge_policy(Box::new(NoMergePolicy));
    for line in BufReader::new(File::open(corpus)?).lines() {
        let document: serde_json::Value = serde_json::from_str(&line?)?;
        writer.add_document(doc!(text => document["text"].as_str().ok_or("a line has no text")?))?;
    }
    writer.commit()?;
    let segments = index.searchable_segment_ids()?;
    if segments.len() > 1 {
        writer.merge(&segments).wait()?;
    }
    writer.garbage_collect_files().wait()?;
    Ok(writer.wait_merging_threads()?)
}

fn search(dir: &str, queries: &str) -> Outcome {
    let index = Index::open_in_dir(dir)?;
    let searcher = index.reader()?.searcher();
    let parser = QueryParser::for_index(&index, vec![index.schema().get_field("text")?]);
    let run = |mode: &str, text: &str| -> Outcome<usize> {
        let query = parser.parse_query(text)?;
        let top = TopDocs::with_limit(10).order_by_score();
        Ok(match mode {
            "top10" => black_box(searcher.search(&query, &top)?).len(),
            "count" => query.count(&searcher)?,
            _ => black_box(searcher.search(&query, &(top, Count))?).1,
        })
    };

    let file = fs::read_to_string(queries)?;
    let lines: Vec<(&str, &str)> = file.lines().filter_map(|line| line.split_once('\t')).collect();
    let classes: Vec<&[(&str, &str)]> = lines.chunk_by(|a, b| a.0 == b.0).collect();
    for mode in ["top10", "count", "top10+count"] {
        let mut timings: Vec<Timing> = classes.iter().map(|class| Timing::new(class.len())).collect();
        for round in 0..MAX_ROUNDS {
            for (class, timing) in classes.iter().zip(&mut timings) {
                if round >= MIN_ROUNDS && timing.spent > CLASS_BUDGET {
                    continue;
                }
                timing.hits = 0;
                for ((_, text), best) in class.iter().zip(&mut timing.best) {
                    let start = Instant::now();
                    timing.hits += run(mode, text)?;
                    let took = start.elapsed();
                    *best = took.min(*best);
                    timing.spent += took;
                }
            }
        }
        for (class, timing) in classes.iter().zip(&timings) {
            let mean = timing.best.iter().sum::<Duration>().as_secs_f64() * 1e6 / class.len() as f64;
            println!("{mode:<12} {:<14} {mean:8.1} us  hits {}", class[0].0, timing.hits);
        }
    }
    Ok(())
}

struct Timing {
    best: Vec<Duration>,
    spent: Duration,
    hits: usize,
}

impl Timing {
    fn new(queries: usize) -> Self {
        Self { best: vec![Duration::MAX; queries], spent: Duration::ZERO, hits: 0 }
    }
}

/// Times reading, indexing and storing up to the commit; merges after it are not waited for.
fn ingest(folder: &str, dir: &str, threads: usize) -> Outcome {
    let mut schema = Schema::builder();
    let path = schema.add_text_field("path", TEXT | STORED);
    let text = schema.add_text_field("text", TEXT | STORED);
    fs::create_dir_all(dir)?;
    let start = Instant::now();
    let index = Index::create_in_dir(dir, schema.build())?;
    let mut writer: IndexWriter = index.writer_with_num_threads(threads, threads * MEMORY_PER_THREAD)?;
    let (mut bytes, mut files) = (0, 0);
    for entry in walkdir::WalkDir::new(folder) {
        let entry = entry?;
        if !entry.file_type().is_file() {
            continue;
        }
        let Ok(content) = String::from_utf8(fs::read(entry.path())?) else {
            continue;
        };
        bytes += content.len();
        files += 1;
        let name = entry.path().strip_prefix(folder)?.to_string_lossy();
        writer.add_document(doc!(path => name.as_ref(), text => content))?;
    }
    writer.commit()?;
    println!("{} {bytes} {files}", start.elapsed().as_secs_f64());
    Ok(())
}
