//! Running the library without the GIL, and turning its errors into exceptions.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use npvar::Error;
use npvar::error::{Setting, Spell, Spelling};
use npvar::io::ReadError;
use npvar::progress::{Observer, Progress};
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;

/// Options as Python's keyword arguments.
pub const KEYWORDS: Spelling = Spelling(|setting, value| {
    let name = if setting == Setting::From { "from_" } else { setting.name() };
    let of_reader = [
        Setting::Dates,
        Setting::Decimal,
        Setting::Encoding,
        Setting::Header,
        Setting::Missing,
        Setting::NoDefaultMissing,
        Setting::Sheet,
    ];
    let written = |value: &str| match setting {
        Setting::Before => format!("{:?}", Vec::from_iter(value.lines())),
        _ => format!("{value:?}"),
    };
    match value.map_or("...".to_owned(), written) {
        value if of_reader.contains(&setting) => format!("`reading={{{name:?}: {value}}}`"),
        value => format!("`{name}={value}`").replace("=...", ""),
    }
});

/// The exception of a user's regressor comes back as itself.
pub fn exception(error: Error) -> PyErr {
    match error {
        Error::Regressor(source) => {
            source.downcast::<PyErr>().map_or_else(|other| PyValueError::new_err(other.to_string()), |own| *own)
        }
        error => PyValueError::new_err(error.spelled(KEYWORDS)),
    }
}

pub fn read_exception(error: ReadError) -> PyErr {
    match error {
        ReadError::Io(error) => error.into(),
        error => PyValueError::new_err(error.spelled(KEYWORDS)),
    }
}

/// The library's settings, from the JSON of the keyword arguments.
pub fn settings<T: serde::de::DeserializeOwned>(json: &str) -> PyResult<T> {
    let value = serde_json::from_str(json).and_then(serde_json::from_value);
    value.map_err(|error| PyValueError::new_err(format!("an option is not valid: {error}")))
}

/// The observer of a run: it keeps the last progress, and cancels when it is told to.
#[derive(Clone, Default)]
pub struct Monitor(Arc<(Mutex<Option<Progress>>, AtomicBool)>);

impl Observer for Monitor {
    fn update(&self, progress: Progress) -> ControlFlow<()> {
        *self.0.0.lock().unwrap_or_else(PoisonError::into_inner) = Some(progress);
        if self.0.1.load(Ordering::Relaxed) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}

impl Monitor {
    /// Lets Python see any signal, and tells `show` how far the run has come.
    fn poll(&self, py: Python<'_>, show: Option<&Py<PyAny>>) -> PyResult<()> {
        py.check_signals()?;
        let progress = *self.0.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((show, progress)) = show.zip(progress) {
            show.call1(py, (progress.stage.to_string(), progress.done, progress.total))?;
        }
        Ok(())
    }
}

/// Runs `work` on so many threads, or on one for each core if that is 0. This thread only watches, since
/// Python handles Ctrl-C nowhere else.
///
/// The pool is the call's own, so a forked process can call too. Its threads have ended when the call returns, so
/// the next call's threads take over their heaps. Otherwise the allocator would open new ones, and keep the old.
pub fn run<T: Send>(
    py: Python<'_>,
    threads: usize,
    show: Option<Py<PyAny>>,
    work: impl FnOnce(Monitor) -> PyResult<T> + Send,
) -> PyResult<T> {
    py.detach(move || {
        let mut workers = Vec::new();
        let spawn = |thread: rayon::ThreadBuilder| {
            std::thread::Builder::new().spawn(|| thread.run()).map(|worker| workers.push(worker))
        };
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).spawn_handler(spawn).build();
        let result = watch(pool.map_err(|error| PyRuntimeError::new_err(error.to_string()))?, show, work);
        workers.into_iter().for_each(|worker| _ = worker.join());
        result
    })
}

fn watch<T: Send>(
    pool: rayon::ThreadPool,
    show: Option<Py<PyAny>>,
    work: impl FnOnce(Monitor) -> PyResult<T> + Send,
) -> PyResult<T> {
    let (monitor, (sender, receiver)) = (Monitor::default(), mpsc::channel());
    pool.in_place_scope(|scope| {
        let observer = monitor.clone();
        scope.spawn(move |_| _ = sender.send(work(observer)));
        loop {
            match receiver.recv_timeout(Duration::from_millis(100)) {
                Ok(result) => return result,
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(PyRuntimeError::new_err("the run ended with no result"));
                }
                Err(RecvTimeoutError::Timeout) => Python::attach(|py| monitor.poll(py, show.as_ref()))
                    .inspect_err(|_| monitor.0.1.store(true, Ordering::Relaxed))?,
            }
        }
    })
}
