// What compiled.js defines.
declare const floatyboat: typeof import("../../codegen/c/carried/loader.js");
declare const BRACKETS_WASM: string;
