//! Running the library without the GIL, and turning its errors into exceptions.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use npvar::io::ReadError;
use npvar::{Error, Observer, Progress};
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;

/// The exception of a user's regressor comes back as itself.
pub fn exception(error: Error) -> PyErr {
    match error {
        Error::Regressor(source) => {
            source.downcast::<PyErr>().map_or_else(|other| PyValueError::new_err(other.to_string()), |own| *own)
        }
        error => PyValueError::new_err(error.to_string()),
    }
}

pub fn read_exception(error: ReadError) -> PyErr {
    match error {
        ReadError::Io(error) => error.into(),
        error => PyValueError::new_err(error.to_string()),
    }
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
/// Python handles Ctrl-C nowhere else. The pool is the call's own, so a forked process can call too.
pub fn run<T: Send>(
    py: Python<'_>,
    threads: usize,
    show: Option<Py<PyAny>>,
    work: impl FnOnce(Monitor) -> PyResult<T> + Send,
) -> PyResult<T> {
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(threads)
        .build()
        .map_err(|error| PyRuntimeError::new_err(error.to_string()))?;
    let (monitor, (sender, receiver)) = (Monitor::default(), mpsc::channel());
    py.detach(move || {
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
    })
}
