//! Writes a JSON document whose long lists are made one item at a time. As a tree of values, a
//! finding with a long chain takes half a megabyte.

use std::cell::RefCell;
use std::io::{self, Write};

use serde::{Serialize, Serializer};
use serde_json::Value;

/// Gives the item at a position of the list that has a number, and nothing after its last.
type Items<'a> = dyn FnMut(usize, usize) -> Option<Value> + 'a;

struct Filled<'a, 'i> {
    value: &'a Value,
    /// Whether the value is the number of a list.
    is_list: bool,
    key: &'a str,
    items: &'a RefCell<&'i mut Items<'i>>,
}

/// In `document`, each field called `key` has the number of a list, and gets that list's `items`.
pub(super) fn write<'i>(
    out: &mut dyn Write,
    document: &Value,
    key: &str,
    items: &'i mut Items<'i>,
) -> io::Result<()> {
    let filled = Filled {
        value: document,
        is_list: false,
        key,
        items: &RefCell::new(items),
    };
    serde_json::to_writer_pretty(&mut *out, &filled)?;
    writeln!(out)
}

impl Serialize for Filled<'_, '_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let inner = |value, is_list| Filled {
            value,
            is_list,
            ..*self
        };
        match (self.value, self.value.as_u64().filter(|_| self.is_list)) {
            (_, Some(list)) => {
                let item = |position| (self.items.borrow_mut())(list as usize, position);
                serializer.collect_seq((0..).map_while(item))
            }
            (Value::Array(all), _) => serializer.collect_seq(all.iter().map(|it| inner(it, false))),
            (Value::Object(fields), _) => {
                let fields = fields.iter();
                serializer.collect_map(fields.map(|(key, it)| (key, inner(it, key == self.key))))
            }
            (plain, _) => plain.serialize(serializer),
        }
    }
}
