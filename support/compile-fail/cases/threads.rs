//! What must stay on one thread.

// These stand for `Send` and `Sync`, whose errors would list the types' private fields.
trait Movable {}
#[diagnostic::do_not_recommend]
impl<T: Send> Movable for T {}

trait Shareable {}
#[diagnostic::do_not_recommend]
impl<T: Sync> Shareable for T {}

// Running an action can write to its action info.
fn action_info(info: &comgr::ActionInfo) {
    let _: &dyn Shareable = info;
}

// Data sets share their members through a reference count that is not atomic.
fn data(data: &comgr::Data) {
    let _: &dyn Movable = data;
    let _: &dyn Shareable = data;
}

// In one function with `Data`, the compiler would report only the first of the two.
fn data_set(set: &comgr::DataSet) {
    let _: &dyn Movable = set;
    let _: &dyn Shareable = set;
}

// Old releases change a tree of metadata as they read it.
fn metadata(node: &comgr::Metadata) {
    let _: &dyn Movable = node;
    let _: &dyn Shareable = node;
}

// A handler runs on another thread.
fn handler_is_not_send(signal: &hsa::Signal, handler: impl FnOnce(i64) + 'static) {
    let _ = signal.notify(hsa::Condition::Equal(0), handler);
}

fn main() {}
