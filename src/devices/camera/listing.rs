//! The cameras of this machine, under names that survive replugging.

use std::sync::{Mutex, OnceLock, PoisonError, mpsc};

use nokhwa::Camera;
use nokhwa::utils::{ApiBackend, CameraIndex, CameraInfo, RequestedFormat, RequestedFormatType};

use super::mode::{self, FORMATS};
use super::{Fault, Mode};

/// Opening a camera sets its format, so listing must not fall between another thread's opening and its streaming.
static OPENING: Mutex<()> = Mutex::new(());

/// A camera that is plugged in.
#[derive(Clone, Debug)]
pub(crate) struct Listed {
    /// What the setting `camera.name` takes.
    pub(crate) name: String,
    /// Best first, or why they cannot be read now.
    pub(crate) modes: Result<Vec<Mode>, Fault>,
}

/// Something that the system lists as a video device. It may give no pictures.
pub(super) struct Node {
    index: CameraIndex,
    model: String,
    /// Where it is plugged in, which tells two of one model apart.
    port: String,
}

/// Every camera that gives colour pictures, including those that are busy.
pub(crate) fn list() -> Vec<Listed> {
    let probed = nodes().unwrap_or_default().into_iter().map(|node| (node.modes(), node));
    let cameras: Vec<_> = probed.filter(|(modes, _)| *modes != Err(Fault::NoCamera)).collect();
    let name = |node: &Node| {
        let twin = cameras.iter().any(|(_, other)| other.model == node.model && other.port != node.port);
        if twin { node.full_name() } else { node.model.clone() }
    };
    let mut listed: Vec<_> =
        cameras.iter().map(|(modes, node)| Listed { name: name(node), modes: modes.clone() }).collect();
    // Without permission to open them, a camera's nodes cannot be told apart.
    listed.dedup_by(|a, b| a.name == b.name);
    listed
}

/// In the order of their numbers, which the system does not keep.
pub(super) fn nodes() -> Result<Vec<Node>, Fault> {
    if !permitted() {
        return Err(Fault::Denied);
    }
    let mut nodes: Vec<_> = nokhwa::query(ApiBackend::Auto)?.iter().map(Node::of).collect();
    nodes.sort_by(|a, b| a.index.cmp(&b.index));
    Ok(nodes)
}

/// macOS asks the user once, and answers through a callback. Elsewhere the answer is yes at once.
fn permitted() -> bool {
    static ASKED: OnceLock<()> = OnceLock::new();
    ASKED.get_or_init(|| {
        let (answer, answered) = mpsc::channel();
        nokhwa::nokhwa_initialize(move |granted| _ = answer.send(granted));
        _ = answered.recv();
    });
    nokhwa::nokhwa_check()
}

impl Node {
    fn of(info: &CameraInfo) -> Node {
        let socket = std::fs::read_link(format!("/sys/class/video4linux/video{}/device", info.index())).ok();
        let port = socket.and_then(|path| Some(path.file_name()?.to_string_lossy().into_owned()));
        let model = info.human_name().replace(char::is_control, " ").trim().to_owned();
        Node { index: info.index().clone(), model, port: port.unwrap_or_else(|| info.misc()) }
    }

    fn full_name(&self) -> String {
        format!("{} at {}", self.model, self.port)
    }

    /// Whether the setting `camera.name` means this one. Besides names it takes what other programs do: `2`, `/dev/video2`
    /// or a link to that.
    pub(super) fn answers_to(&self, name: &str) -> bool {
        let path = format!("/dev/video{}", self.index);
        let spellings = [self.model.clone(), self.full_name(), self.index.to_string()];
        name.is_empty()
            || spellings.iter().any(|spelling| spelling.eq_ignore_ascii_case(name))
            || std::fs::canonicalize(name).is_ok_and(|target| target.as_os_str() == path.as_str())
    }

    /// nokhwa's own choices of mode are poor, so it is only asked for the list.
    pub(super) fn modes(&self) -> Result<Vec<Mode>, Fault> {
        self.opened(RequestedFormatType::None, |mut camera| Ok(mode::ranked(camera.compatible_camera_formats()?)))
    }

    pub(super) fn stream(&self, mode: Mode) -> Result<Camera, Fault> {
        self.opened(RequestedFormatType::Exact(mode.0), |mut camera| Ok(camera.open_stream().map(|()| camera)?))
    }

    fn opened<T>(&self, how: RequestedFormatType, then: impl FnOnce(Camera) -> Result<T, Fault>) -> Result<T, Fault> {
        let _opening = OPENING.lock().unwrap_or_else(PoisonError::into_inner);
        then(Camera::new(self.index.clone(), RequestedFormat::with_formats(how, &FORMATS))?)
    }
}
