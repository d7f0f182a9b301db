//! What can be wrong with a camera, in words for the person at the desk.

use nokhwa::NokhwaError;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error("No camera found")]
    NoCamera,
    /// The one that the settings name.
    #[error("Camera \"{0}\" not found")]
    Missing(String),
    #[error("Camera unplugged")]
    Unplugged,
    #[error("Camera is in use by another program")]
    Busy,
    #[error("No permission to use the camera")]
    Denied,
    #[error("Camera stopped sending pictures")]
    Stalled,
    #[error("Camera sends damaged pictures")]
    Damaged,
    /// Another program left it in a format or at a rate that nokhwa cannot read, and so cannot change.
    #[error("Camera was left in an unusable mode")]
    LeftOver,
    #[error("Camera refuses the mode {0}")]
    Refuses(super::Mode),
    /// The setting cannot be read, for this reason.
    #[error("Camera mode is mistyped")]
    Mistyped(String),
    /// With the driver's own words.
    #[error("Camera failed")]
    Failed(String),
    /// A picture file that stands in for a frame.
    #[error("{0}")]
    Unreadable(String),
}

impl Fault {
    /// What to do about it.
    pub(crate) fn advice(&self) -> String {
        match self {
            Fault::NoCamera => "Plug in a USB camera that gives colour pictures.",
            Fault::Missing(_) => "Plug it in, or choose another camera in the settings.",
            Fault::Unplugged => "Plug it in again.",
            Fault::Busy => "Close the program that is using it.",
            Fault::Denied if cfg!(target_os = "linux") => "Add this user to the group \"video\", then log in again.",
            Fault::Denied => "Allow camera access for this terminal in the system's privacy settings.",
            Fault::Stalled => "Unplug it and plug it in again.",
            Fault::Damaged => "Try another cable or USB port, without a hub.",
            Fault::LeftOver => "Unplug it and plug it in again, or run: v4l2-ctl -v pixelformat=YUYV -p 30",
            Fault::Refuses(_) => "Clear the setting camera.mode, or pick one from \"palmclock cameras --modes\".",
            Fault::Mistyped(why) => return format!("In the setting camera.mode, {why}."),
            Fault::Failed(why) => return format!("Unplug it and plug it in again. ({why})"),
            Fault::Unreadable(_) => "Give a picture in JPEG, PNG, BMP, TIFF or WebP format.",
        }
        .to_owned()
    }
}

impl From<NokhwaError> for Fault {
    /// nokhwa's errors carry only text. The numbers in it are Linux's, and the codes Media Foundation's.
    fn from(error: NokhwaError) -> Fault {
        let text = error.to_string();
        let says = |signs: &[&str]| signs.iter().any(|sign| text.contains(sign));
        if says(&["(os error 16)", "0xC00D3704"]) {
            Fault::Busy
        } else if says(&["(os error 13)", "(os error 1)", "0x80070005"]) {
            Fault::Denied
        } else if says(&["(os error 19)", "(os error 2)", "(os error 6)", "0xC00D3EA2"]) {
            Fault::Unplugged
        } else if says(&["Framerate not whole number", "FrameFormat: unsupported"]) {
            Fault::LeftOver
        } else if says(&["Failed to Fufill"]) {
            // It offers no format that was asked for: a metadata node or an infrared camera.
            Fault::NoCamera
        } else {
            Fault::Failed(text)
        }
    }
}
