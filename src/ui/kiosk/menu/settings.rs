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

pub(super) fn menu() -> List {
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
    let default_text = if default.is_empty() { "empty" } else { default };
    let mut form = Form::new(name, format!("{help}\n\nDefault: {default_text}"));
    let name = name.clone();
    let save = move |office: &mut Office, value: &str| {
        office.desk.set_setting(&name, value)?;
        Step::done(format!("saved {name}"))
    };
    if default.parse::<bool>().is_err() {
        let value = form.field("Value", value);
        return form.then(move |office, form| save(office, form.value(value)));
    }
    let mut options = [("false", false), ("true", true)];
    if value.parse() == Ok(true) {
        options.reverse();
    }
    let on = form.choice("Value", options);
    form.then(move |office, form| save(office, &form.chosen(&on).to_string()))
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
    let mut form = Form::new("Hand model", text);
    let copy = form.field("File or folder", "");
    form.then(move |_, form| {
        if form.given(copy).is_none() {
            return Ok(Step::Run(setup::download_model()));
        }
        let copy = path(form, copy)?;
        Step::run("Installing the hand model", move |office, _| {
            model::install(office.home(), office.actor(), &copy)?;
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
    let mut form = Form::new(title, text);
    let (pin, again) = (form.secret("PIN, 4 to 12 digits"), form.secret("Once more"));
    form.then(move |office, form| {
        ensure!(form.value(pin) == form.value(again), "the two PINs differ; type them again");
        set(office, form.value(pin))
    })
}
