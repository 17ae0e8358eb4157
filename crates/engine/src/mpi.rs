//! The few collectives of MPI that the workers need, from a library that is opened at run time.
//!
//! Open MPI's handles are the addresses of its symbols, and MPICH's are constant ints. Either fits
//! a machine word, as an argument and as a zeroed result, on the little-endian systems we run on.

use std::ffi::{CStr, c_int, c_void};
use std::ptr::{from_mut, null_mut};
use std::time::{Duration, Instant};

use base::platform::library::{self, Library};
use base::{Class, Result, bail, ensure, err};

use super::{gate, heap};

type Handle = usize;

/// MPI's counts are ints, so longer messages go in pieces of this size, which is a multiple of
/// every element's size.
const PIECE_BYTES: usize = 1 << 28;
const THREAD_SERIALIZED: c_int = 2;
/// How long a wait spins before it sleeps. A longer wait means that a worker is still computing.
const SPINNING: Duration = Duration::from_millis(5);

/// Calls a function of the library, with arguments of the given types.
macro_rules! call {
    ($mpi:expr, $name:ident $(, $argument:expr => $type:ty)*) => {{
        let function = $mpi.symbol::<unsafe extern "C" fn($($type),*) -> c_int>(stringify!($name));
        function.and_then(|function| $mpi.check(stringify!($name), function($($argument),*)))
    }};
}

/// A connection to the other workers. Each must make the same calls in the same order.
pub struct Mpi {
    /// The MPI library. Its threads may be running, so it is never closed.
    library: &'static Library,
    /// Our own duplicate of `MPI_COMM_WORLD`, so that the host may use MPI too.
    communicator: Handle,
    /// Whether we initialised MPI, and so have to finalise it.
    is_ours: bool,
    pub rank: usize,
    pub size: usize,
    /// How long a worker waits for the others.
    pub patience: Duration,
}

impl Mpi {
    /// Connects through the first of `files` that opens. A wait longer than `patience` is an error.
    pub fn connect(files: &[String], patience: Duration) -> Result<Self> {
        // SAFETY: an MPI library's initialisers are sound. Open MPI's plug-ins need its symbols.
        let open = |file: &String| unsafe { library::open_for_plugins(file.as_ref()) };
        let library = files.iter().find_map(open).ok_or_else(|| {
            err!(
                "MPI's library is missing ({} not found): install the launcher's, or set \
                 MXRS_MPI_LIBRARY to its path",
                files.join(" or ")
            )
        })?;
        let library = Box::leak(Box::new(library));
        let mpi = Self { library, communicator: 0, is_ours: false, rank: 0, size: 1, patience };
        let (mut started, mut level, mut own, mut rank, mut size) = (0, 0, 0, 0, 0);
        let world = mpi.handle("comm_world", 0x4400_0000);
        // SAFETY: these are the standard's prototypes, and the pointers are to our own variables.
        unsafe {
            call!(mpi, MPI_Initialized, &mut started => *mut c_int)?;
            if started == 0 {
                call!(mpi, MPI_Init_thread, null_mut() => *mut c_int, null_mut() => *mut c_void,
                    THREAD_SERIALIZED => c_int, &mut level => *mut c_int)?;
            }
            call!(mpi, MPI_Comm_dup, world => Handle, &mut own => *mut Handle)?;
            let returning = mpi.handle("errors_return", 0x5400_0001);
            call!(mpi, MPI_Comm_set_errhandler, own => Handle, returning => Handle)?;
            call!(mpi, MPI_Comm_rank, own => Handle, &mut rank => *mut c_int)?;
            call!(mpi, MPI_Comm_size, own => Handle, &mut size => *mut c_int)?;
        }
        let (rank, size) = (rank as usize, size as usize);
        Ok(Self { communicator: own, is_ours: started == 0, rank, size, ..mpi })
    }

    /// False once the host has ended MPI itself.
    pub fn is_running(&self) -> bool {
        let mut ended = 0;
        // SAFETY: this is the standard's prototype, and it may be called at any time.
        unsafe { call!(self, MPI_Finalized, &mut ended => *mut c_int) }.is_ok() && ended == 0
    }

    /// Finalises MPI if we initialised it. That waits for the other workers to do the same.
    pub fn disconnect(&mut self) -> Result<()> {
        // SAFETY: this is the standard's prototype, and no request is pending.
        if self.is_ours { unsafe { call!(self, MPI_Finalize) } } else { Ok(()) }
    }

    /// The sums over the workers, element by element.
    pub fn sum(&mut self, class: Class, terms: Vec<u8>) -> Result<Vec<u8>> {
        let (element, size) = match class {
            Class::F32 => (self.handle("float", 0x4c00_040a), 4),
            Class::F64 => (self.handle("double", 0x4c00_080b), 8),
            Class::I64 => (self.handle("int64_t", 0x4c00_083a), 8),
        };
        let (sums, adding) = (heap::zeros(terms.len())?, self.handle("op_sum", 0x5800_0003));
        self.in_pieces(terms, sums, PIECE_BYTES, |from, to, len, request| {
            // SAFETY: this is the standard's prototype, and both pieces have that many bytes.
            unsafe {
                call!(self, MPI_Iallreduce, from => *const u8, to => *mut u8,
                    (len / size) as c_int => c_int, element => Handle, adding => Handle,
                    self.communicator => Handle, request => *mut Handle)
            }
        })
    }

    /// Returns the bytes of worker `root`. The other workers pass a buffer of the same length.
    pub fn broadcast(&mut self, root: usize, bytes: Vec<u8>) -> Result<Vec<u8>> {
        self.in_pieces(Vec::new(), bytes, PIECE_BYTES, |_, piece, len, request| {
            // SAFETY: this is the standard's prototype, and the piece has that many bytes.
            unsafe {
                call!(self, MPI_Ibcast, piece => *mut u8, len as c_int => c_int,
                    self.byte() => Handle, root as c_int => c_int, self.communicator => Handle,
                    request => *mut Handle)
            }
        })
    }

    /// Returns the bytes of all workers, concatenated by rank. All must pass the same length.
    pub fn gather(&mut self, own: Vec<u8>) -> Result<Vec<u8>> {
        let (each, all) = (own.len(), heap::zeros(own.len() * self.size)?);
        let count =
            c_int::try_from(each).map_err(|_| err!("{each} bytes are too many to gather"))?;
        self.in_pieces(own, all, usize::MAX, |from, to, _, request| {
            // SAFETY: this is the standard's prototype, and the one piece is all of both buffers.
            unsafe {
                call!(self, MPI_Iallgather, from => *const u8, count => c_int,
                    self.byte() => Handle, to => *mut u8, count => c_int, self.byte() => Handle,
                    self.communicator => Handle, request => *mut Handle)
            }
        })
    }

    /// Returns the bytes of each worker. Their lengths may differ.
    pub fn gather_uneven(&mut self, mut own: Vec<u8>) -> Result<Vec<Vec<u8>>> {
        let lengths = self.gather(own.len().to_le_bytes().into())?;
        let receive = |(worker, &len)| {
            let is_own = worker == self.rank;
            let bytes = if is_own {
                std::mem::take(&mut own)
            } else {
                heap::zeros(usize::from_le_bytes(len))?
            };
            self.broadcast(worker, bytes)
        };
        lengths.as_chunks().0.iter().enumerate().map(receive).collect()
    }

    /// Fills `result` piece by piece. `start` begins the MPI request for one piece.
    fn in_pieces(
        &self, source: Vec<u8>, mut result: Vec<u8>, piece: usize,
        start: impl Fn(*const u8, *mut u8, usize, *mut Handle) -> Result<()>,
    ) -> Result<Vec<u8>> {
        for at in (0..result.len()).step_by(piece) {
            let (len, mut request) = (piece.min(result.len() - at), 0);
            let (from, to) = (source.as_ptr().wrapping_add(at), result[at..].as_mut_ptr());
            start(from, to, len, &mut request)?;
            if let Err(error) = gate::outside(|| self.wait(request)) {
                // A collective cannot be cancelled, so MPI may still use both buffers.
                std::mem::forget((source, result));
                return Err(error);
            }
        }
        Ok(result)
    }

    /// Polls the request. `MPI_Wait` has no timeout, and does not yield to a worker on the same
    /// core.
    fn wait(&self, mut request: Handle) -> Result<()> {
        let (start, mut is_done, mut status) = (Instant::now(), 0, [0u64; 8]);
        loop {
            // SAFETY: this is the standard's prototype, and no library's status is larger.
            unsafe {
                call!(self, MPI_Test, &mut request => *mut Handle, &mut is_done => *mut c_int,
                    from_mut(&mut status).cast() => *mut c_void)?;
            }
            match start.elapsed() {
                _ if is_done != 0 => return Ok(()),
                waited if waited < SPINNING => std::thread::yield_now(),
                waited if waited < self.patience => std::thread::sleep(Duration::from_micros(20)),
                waited => bail!(
                    "the other workers have not answered for {} s (MXRS_KVSTORE_TIMEOUT)",
                    waited.as_secs()
                ),
            }
        }
    }

    fn byte(&self) -> Handle {
        self.handle("byte", 0x4c00_010d)
    }

    /// A predefined MPI handle. If the host program refers to one of Open MPI's, it has its own
    /// copy of the symbol, and that copy is the one in use.
    fn handle(&self, in_open_mpi: &str, in_mpich: Handle) -> Handle {
        let name = format!("ompi_mpi_{in_open_mpi}");
        // SAFETY: only the symbols' addresses are taken.
        unsafe {
            let Ok(own) = self.symbol::<*const c_void>(&name) else { return in_mpich };
            let host = library::of_host();
            host.and_then(|host| Some(*host.get(name.as_bytes()).ok()?)).unwrap_or(own) as Handle
        }
    }

    /// # Safety
    /// `T` must be a pointer to what the symbol is.
    unsafe fn symbol<T: Copy>(&self, name: &str) -> Result<T> {
        // SAFETY: by the contract above. The library is never closed.
        let symbol = unsafe { self.library.get::<T>(name.as_bytes()) };
        symbol.map(|symbol| *symbol).map_err(|_| err!("MPI's library lacks {name}"))
    }

    fn check(&self, function: &str, status: c_int) -> Result<()> {
        type Describe = unsafe extern "C" fn(c_int, *mut u8, *mut c_int) -> c_int;
        let describe = || {
            let mut text = [0; 1024];
            // SAFETY: this is the standard's prototype, and no library's message is longer.
            let _ = unsafe {
                self.symbol::<Describe>("MPI_Error_string")
                    .map(|describe| describe(status, text.as_mut_ptr(), &mut 0))
            };
            CStr::from_bytes_until_nul(&text).unwrap_or_default().to_string_lossy().into_owned()
        };
        ensure!(status == 0, "{function} failed: {}", describe());
        Ok(())
    }
}
