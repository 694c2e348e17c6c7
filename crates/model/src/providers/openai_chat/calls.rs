//! Tells which call each fragment of a Chat Completions stream belongs to.
//!
//! OpenAI numbers its calls and names each once. Other servers repeat the index or leave it out, leave out
//! the id or change it with each fragment, repeat the name, and send a whole call twice.

use serde_json::{Value, json};
use turnlog_core::json;

use crate::response::assembly::Assembly;
use crate::response::decoder::text;

#[derive(Default)]
pub(super) struct Calls(Vec<Call>);

/// A call, with the labels that the server gave it.
#[derive(Default)]
struct Call {
    index: Option<u64>,
    id: Option<String>,
    name: Option<String>,
    arguments: String,
    /// A call gets its block once it has a name.
    block: Option<usize>,
    /// The arguments of the call whose labels it has. It gets no block while it may be that call again.
    repeats: Option<Value>,
}

struct Fragment<'a> {
    index: Option<u64>,
    id: Option<&'a str>,
    name: Option<&'a str>,
    arguments: String,
}

impl Calls {
    pub fn add(&mut self, native: &Value, assembly: &mut Assembly) {
        let fragment = Fragment::read(native);
        let position = self.place(&fragment, assembly);

        let call = &mut self.0[position];
        call.arguments += &fragment.arguments;
        match (call.block, fragment.name.or(call.name.as_deref())) {
            (Some(block), _) => assembly.append(block, &fragment.arguments),
            (None, Some(name)) => {
                call.name = Some(name.to_owned());
                if call.repeats.is_none() {
                    call.start(assembly);
                }
            }
            (None, None) => {}
        }

        // Gemini's thought signature, which it demands back.
        if let (Some(block), Some(extra @ Value::Object(_))) = (call.block, native.get("extra_content")) {
            assembly.set_item_data(block, &json!({"extra_content": extra}));
        }
    }

    /// Starts the calls that have waited. One with no name starts too, so that the model hears of its mistake.
    pub fn finish(&mut self, assembly: &mut Assembly) {
        self.start_where(|call| !call.arguments.is_empty(), assembly);
    }

    fn start_where(&mut self, is_due: fn(&Call) -> bool, assembly: &mut Assembly) {
        for call in self.0.iter_mut().filter(|call| call.block.is_none() && is_due(call) && !call.is_repeat())
        {
            call.start(assembly);
        }
    }

    /// The latest call that has the fragment's labels.
    fn labelled_like(&self, fragment: &Fragment) -> Option<usize> {
        let has_index = |call: &Call| fragment.index.is_none() || call.index == fragment.index;
        let has_id = |call: &Call| fragment.id.is_some() && call.id.as_deref() == fragment.id;
        let opens_a_call = fragment.id.is_some() && fragment.name.is_some();

        let exact = self.0.iter().rposition(|call| has_index(call) && has_id(call));
        exact.or_else(|| self.0.iter().rposition(has_index).filter(|_| !opens_a_call))
    }

    /// The position of the fragment's call, which is added if it is new.
    fn place(&mut self, fragment: &Fragment, assembly: &mut Assembly) -> usize {
        let (mut name, mut repeats, mut id) = (None, None, fragment.id.map(str::to_owned));
        if let Some(position) = self.labelled_like(fragment) {
            let call = &self.0[position];
            let is_renamed = fragment.name.zip(call.name.as_deref()).is_some_and(|(new, old)| new != old);
            let starts_over = fragment.arguments.trim_start().starts_with('{') && call.is_whole();
            if !is_renamed && !starts_over {
                return position;
            }
            name.clone_from(&call.name);

            // Only an id tells a repeat from a second call that is alike.
            if !is_renamed && call.id.is_some() && fragment.id.is_none_or(|id| call.id.as_deref() == Some(id))
            {
                (repeats, id) = (json::parse_small(&call.arguments), call.id.clone());
            }
        }

        self.start_where(|call| call.repeats.is_some() && call.is_whole(), assembly);
        self.0.push(Call { index: fragment.index, id, name, repeats, ..Call::default() });
        self.0.len() - 1
    }
}

impl Call {
    fn start(&mut self, assembly: &mut Assembly) {
        let block = assembly.start_call(self.id.as_deref(), self.name.as_deref());
        assembly.append(block, &self.arguments);
        self.block = Some(block);
    }

    fn is_repeat(&self) -> bool {
        self.repeats.is_some() && json::parse_small(&self.arguments) == self.repeats
    }

    fn is_whole(&self) -> bool {
        self.arguments.trim_end().ends_with('}') && json::check(&self.arguments).is_ok()
    }
}

impl<'a> Fragment<'a> {
    fn read(native: &'a Value) -> Self {
        let function = &native["function"];
        let arguments = match &function["arguments"] {
            Value::String(text) => text.clone(),
            Value::Null => String::new(),
            object => object.to_string(),
        };
        Self {
            index: native["index"].as_u64(),
            id: text(&native["id"]),
            name: text(&function["name"]),
            arguments,
        }
    }
}
