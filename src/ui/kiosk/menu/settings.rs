//! Settings, the camera, the hand model and the operator's PIN.

use anyhow::{Result, ensure};

use super::{item, path};
use crate::app::doctor::{self, Verdict};
use crate::app::model;
use crate::app::settings::Setting;
use crate::devices::camera;
use crate::ui::kiosk::job::Progress;
use crate::ui::kiosk::page::{Form, List, Row, Step};
use crate::ui::kiosk::{Office, setup};

pub fn menu() -> List {
    List::new("Settings", &[], |office| {
        let camera = &office.settings().camera.name;
        let installed = if model::is_installed(office.home()) { "Installed" } else { "Not installed" };
        let mut rows = vec![
            item("Camera", if camera.is_empty() { "The first that works" } else { camera }, |_| {
                Step::run("Looking for cameras", |_, _| Step::open(cameras()))
            }),
            item("Hand model", installed, |_| Step::open(install_model())),
            item("Check this desk", "Model, key, permissions, clock and database", |_| Step::run("Checking", check)),
            item("Operator PIN", "", |_| Step::open(operator_pin())),
        ];
        for setting in office.list_settings()? {
            let value = setting.value.lines().next().unwrap_or_default().to_owned();
            rows.push(Row::new([setting.name.clone(), value]).opens(move |office| Step::open(edit(office, &setting))));
        }
        Ok((String::new(), rows))
    })
}

/// The camera is left out: the kiosk has it, and shows its faults.
fn check(office: &Office, _: &Progress) -> Result<Step> {
    Step::open(Form::new(
        "This desk",
        doctor::of_site(office.home())
            .iter()
            .map(|check| {
                let verdict = match check.verdict {
                    Verdict::Ok => "ok",
                    Verdict::Warn => "WARN",
                    Verdict::Fail => "FAIL",
                };
                let advice = check.advice.as_ref().map_or(String::new(), |advice| format!("\n      {advice}"));
                format!("{verdict:<5} {}: {}{advice}\n", check.name, check.finding)
            })
            .collect::<String>(),
    ))
}

fn edit(office: &Office, setting: &Setting) -> Form {
    let Setting { name, value, default, help } = setting;
    // Whoever can set a command can run anything as this user, which the operator's PIN is not meant to allow.
    if value.contains('\n') || name == "finger.capture_command" {
        let file = office.home().config_file();
        return Form::new(name, format!("{help}\n\n{value}\n\nChange this one in {}", file.display()));
    }
    let form = Form::new(name, format!("{help}\n\nDefault: {}", if default.is_empty() { "empty" } else { default }));
    let form = match (default.parse::<bool>(), value.as_str()) {
        (Ok(_), "true") => form.choice("Value", ["true", "false"]),
        (Ok(_), _) => form.choice("Value", ["false", "true"]),
        (Err(_), _) => form.field("Value", value),
    };
    let name = name.clone();
    form.then(move |office, form| {
        office.desk.set_setting(&name, form.value(0))?;
        Step::done(format!("saved {name}"))
    })
}

/// The cameras to choose from. Asking them can take seconds, so this is for a job to call.
pub fn cameras() -> List {
    let found = camera::list();
    List::new("Choose the camera", &[], move |_| {
        let choose = |label: &str, help: &str, name: String| {
            item(label, help, move |office| {
                office.desk.set_setting("camera.name", &name)?;
                Step::done("the camera is chosen")
            })
        };
        let listed = found.iter().map(|camera| {
            let best = camera.modes.as_ref().ok().and_then(|modes| modes.first());
            choose(&camera.name, &best.map_or(String::new(), ToString::to_string), camera.name.clone())
        });
        let text = if found.is_empty() {
            "No camera was found. People can use a PIN until one is plugged in, and `palmclock demo` shows how it works."
        } else {
            ""
        };
        Ok((text.to_owned(), listed.chain([choose("Any camera", "The first that works", String::new())]).collect()))
    })
}

fn install_model() -> Form {
    let text = format!("{}\n\nLeave this empty to download it, or name a copy.", setup::ABOUT_THE_MODEL);
    Form::new("Hand model", text).field("File or folder", "").then(|_, form| {
        if form.given(0).is_none() {
            return Ok(Step::Run(setup::download_model()));
        }
        let copy = path(form, 0)?;
        Step::run("Installing the hand model", move |office, _| {
            model::install(office.home(), &copy)?;
            office.log("install model", None, "")?;
            Step::done("the hand model is installed")
        })
    })
}

fn operator_pin() -> Form {
    new_pin_form("New operator PIN", "", |office, pin| {
        office.set_operator_pin(pin)?;
        Step::done("the operator PIN is changed")
    })
}

/// Asks for a new PIN twice, and hands it to `set`.
pub fn new_pin_form(title: &str, text: &str, set: impl Fn(&Office, &str) -> Result<Step> + Send + 'static) -> Form {
    Form::new(title, text).secret("PIN, 4 to 12 digits").secret("Once more").then(move |office, form| {
        ensure!(form.value(0) == form.value(1), "the two PINs differ; type them again");
        set(office, form.value(0))
    })
}
