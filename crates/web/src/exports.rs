//! The functions that `web/engine.js` calls, and those that it provides. An instance serves one file.
#![allow(unsafe_code)]

use crate::File;

// The host reads or writes just the bytes that it is pointed to.
#[link(wasm_import_module = "host")]
unsafe extern "C" {
    /// Tells where to put the name and the file, before the call of [`report`].
    fn on_room(name: *mut u8, bytes: *mut u8, length: usize);
    fn on_page(start: *const u8, length: usize);
    fn on_error(start: *const u8, length: usize);
    fn on_panic(start: *const u8, length: usize);
}

fn send(receiver: unsafe extern "C" fn(*const u8, usize), text: &str) {
    // SAFETY: the host copies the text before it returns.
    unsafe { receiver(text.as_ptr(), text.len()) }
}

/// Makes room for a file.
#[unsafe(no_mangle)]
extern "C" fn reserve(name_length: usize, size: u64) -> Box<File> {
    std::panic::set_hook(Box::new(|panic| send(on_panic, &panic.to_string())));
    let mut file = Box::new(File::new(name_length, size));
    // SAFETY: nothing else uses the two buffers until the host hands the file to `report`.
    unsafe { on_room(file.name.as_mut_ptr(), file.bytes.as_mut_ptr(), file.bytes.len()) };
    file
}

/// Answers with the page or with an error.
#[unsafe(no_mangle)]
extern "C" fn report(file: Box<File>) {
    match file.page() {
        Ok(page) => send(on_page, &page),
        Err(error) => send(on_error, &error.to_string()),
    }
}

/// Answers for a folder, which has no bytes to copy.
#[unsafe(no_mangle)]
extern "C" fn refuse_folder(file: Box<File>) {
    send(on_error, &file.refusal_as_folder().to_string());
}
