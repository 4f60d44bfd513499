// Loads WebAssembly modules, written by Floatyboat. It works as a classic script and under Node's `require`.
//
//     const program = await floatyboat.load(bytes);
//     const { total } = program.run({ x: [1, 2, 3] });
"use strict";

/** @typedef {number | bigint | boolean | string} Scalar */
/** @typedef {{ data: ArrayLike<Scalar>, shape: number[], labels?: (string[] | null)[] }} Table */
/** @typedef {Scalar | Table | ArrayLike<unknown>} Given */
/** @typedef {{ name: string, type: string, rank: number }} Value */
/** @typedef {Value & { kind: string, has_default: boolean, numbering: string | null }} Input */
/** @typedef {Value & { class: string, numberings: (string | null)[] }} Output */
/** @typedef {{ inputs: Input[], outputs: Output[] }} Description */
/** @typedef {{ workers?: number, grain?: number }} Options */
/**
 * @typedef {object} Exports
 * @property {WebAssembly.Memory} memory
 * @property {() => void} _initialize
 * @property {() => number} describe
 * @property {(bytes: number) => number} allocate
 * @property {(block: number) => void} release
 * @property {(call: number) => number} run
 * @property {(call: number) => void} finish
 */

var floatyboat = (() => {
    const BAD_INPUT = 3, RUN_FAILED = 4;
    // The sizes of FbWasmCall, FbArgument, FbReturned and floatyboat_labels.
    const CALL = 40, ARGUMENT = 12, RETURNED = 72, LABELS = 16;

    /** @type {Record<string, any>} */
    const ARRAYS = {
        bool: Uint8Array, i8: Int8Array, i16: Int16Array, i32: Int32Array, i64: BigInt64Array, u8: Uint8Array,
        u16: Uint16Array, u32: Uint32Array, u64: BigUint64Array, f32: Float32Array, f64: Float64Array,
    };

    /** @param {number} status @param {string} message */
    const failure = (status, message) => Object.assign(new Error(message), { status });

    /** @param {Input} input @param {string} why */
    const unfit = (input, why) => failure(BAD_INPUT, `error: input \`${input.name}\` ${why}`);

    /** @param {unknown} value @returns {value is ArrayLike<unknown>} */
    const isList = (value) => Array.isArray(value) || ArrayBuffer.isView(value);

    /** @param {Input} input @param {any} given @returns {Table} */
    function tableOf(input, given) {
        if (given instanceof Object && isList(given.data) && Array.isArray(given.shape)) {
            /** @type {number[]} */
            const shape = given.shape;
            if (shape.length === input.rank && shape.every((length) => Number.isSafeInteger(length) && length >= 0) &&
                shape.reduce((count, length) => count * length, 1) === given.data.length) return given;
            const count = given.data.length;
            throw unfit(input, `has rank ${input.rank} and ${count} elements, so its shape is not [${shape}]`);
        }
        const shape = [];
        let data = [given];
        for (let axis = 0; axis < input.rank; axis++) {
            const length = data.length && isList(data[0]) ? data[0].length : 0;
            if (!data.every((row) => isList(row) && row.length === length))
                throw unfit(input, `needs lists of one length on axis ${axis}`);
            shape.push(length);
            data = data.length === 1 ? data[0] : data.flatMap((row) => Array.from(row));
            if (axis + 1 < input.rank) data = Array.from(data);
        }
        return { data, shape };
    }

    // Only a float may be rounded.
    /** @param {Input} input @param {ArrayLike<Scalar>} values @returns {ArrayBufferView} */
    function elementsOf(input, values) {
        const kind = ARRAYS[input.type], isWide = input.type.endsWith("64"), isFloat = input.type[0] === "f";
        if (values instanceof kind && input.type !== "bool") return /** @type {any} */ (values);
        const elements = new kind(values.length);
        for (let i = 0; i < values.length; i++) {
            const value = values[i], isWhole = typeof value === "bigint" || Number.isSafeInteger(value);
            let fits = isFloat ? typeof value === "number" : isWhole;
            if (input.type === "bool") fits = typeof value === "boolean" || value === 0 || value === 1;
            if (fits) elements[i] = isWide && !isFloat ? BigInt(value) : Number(value);
            if (!fits || (!isFloat && BigInt(elements[i]) !== BigInt(value)))
                throw unfit(input, `is ${input.type}, which cannot hold the ${typeof value} ${String(value)}`);
        }
        return elements;
    }

    // One call's memory. Growing detaches every view, so none is kept.
    class Arena {
        /** @param {Exports} module */
        constructor(module) {
            this.module = module;
            /** @type {number[]} */
            this.blocks = [];
        }

        get view() { return new DataView(this.module.memory.buffer); }

        /** @param {number} place */
        pointer(place) { return this.view.getUint32(place, true); }

        /** @param {number} place */
        number(place) { return Number(this.view.getBigInt64(place, true)); }

        /** @param {number} place @param {number[]} pointers */
        point(place, pointers) { pointers.forEach((each, i) => this.view.setUint32(place + 4 * i, each, true)); }

        /** @param {number} bytes */
        allocate(bytes) {
            const block = bytes < 2 ** 31 ? this.module.allocate(bytes) >>> 0 : 0;
            if (!block) throw failure(RUN_FAILED, `error: out of memory: no room for ${bytes} bytes of input`);
            this.blocks.push(block);
            return block;
        }

        /** @param {ArrayBufferView} elements */
        put(elements) {
            const block = this.allocate(elements.byteLength);
            const bytes = new Uint8Array(elements.buffer, elements.byteOffset, elements.byteLength);
            new Uint8Array(this.view.buffer).set(bytes, block);
            return block;
        }

        /** @param {number[]} numbers */
        putNumbers(numbers) { return this.put(BigInt64Array.from(numbers, BigInt)); }

        /** @param {number} place @param {number} [bytes] up to a zero, if not given */
        text(place, bytes) {
            const rest = new Uint8Array(this.view.buffer, place);
            const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
            return decoder.decode(rest.subarray(0, bytes === undefined ? rest.indexOf(0) : bytes));
        }

        /** @param {Input} input @param {ArrayLike<Scalar>} values @returns {number[]} the codes and the texts */
        putLabels(input, values) {
            /** @type {Map<string, number>} */
            const places = new Map();
            const codes = Array.from(values, (value) => {
                if (typeof value !== "string") throw unfit(input, `is labels, but ${String(value)} is not a string`);
                if (!places.has(value)) places.set(value, places.size);
                return Number(places.get(value));
            });
            const texts = Array.from(places.keys(), (text) => new TextEncoder().encode(text)), starts = [0];
            texts.forEach((text, i) => starts.push(starts[i] + text.length));
            const bytes = new Uint8Array(starts[texts.length]), labels = this.putNumbers([texts.length, 0]);
            texts.forEach((text, i) => bytes.set(text, starts[i]));
            this.point(labels + 8, [this.putNumbers(starts), this.put(bytes)]);
            return [this.putNumbers(codes), labels];
        }

        /** @param {number} place */
        labels(place) {
            const starts = this.pointer(place + 8), bytes = this.pointer(place + 12);
            return Array.from({ length: this.number(place) }, (_, i) => {
                const start = this.number(starts + 8 * i);
                return this.text(bytes + start, this.number(starts + 8 * i + 8) - start);
            });
        }

        /** @param {Output} output @param {number} place @returns {Table} */
        table(output, place) {
            const shape = Array.from({ length: output.rank }, (_, axis) => this.number(place + 8 + 8 * axis));
            const count = shape.reduce((product, length) => product * length, 1);
            return { data: new ARRAYS[output.type](this.view.buffer, this.pointer(place), count).slice(), shape };
        }
    }

    /** @param {Arena} arena @param {Description} description @param {Record<string, Given>} given */
    function putArguments(arena, { inputs }, given) {
        const stray = Object.keys(given).find((name) => !inputs.some((input) => input.name === name));
        if (stray !== undefined) throw failure(BAD_INPUT, `error: the program has no input \`${stray}\``);
        const place = arena.allocate(ARGUMENT * inputs.length);
        inputs.forEach((input, i) => {
            if (!Object.keys(given).includes(input.name)) {
                if (input.has_default) return;
                throw unfit(input, "was not given");
            }
            const { data, shape } = tableOf(input, given[input.name]);
            const [elements, texts] =
                input.kind === "labels" ? arena.putLabels(input, data) : [arena.put(elementsOf(input, data)), 0];
            arena.point(place + ARGUMENT * i, [elements, arena.putNumbers(shape), texts]);
        });
        return place;
    }

    /**
     * @param {Arena} arena @param {Description} description @param {Record<string, Given>} given
     * @param {Options} options
     */
    function call(arena, description, given, { workers = 0, grain = 0 }) {
        if (![workers, grain].every((count) => Number.isInteger(count) && count >= 0 && count < 2 ** 31))
            throw failure(BAD_INPUT, "error: `workers` and `grain` must be whole numbers that are not negative");
        const { inputs, outputs } = description;
        const place = arena.allocate(CALL), returned = arena.allocate(RETURNED * outputs.length);
        const labels = arena.allocate(LABELS * inputs.length);
        arena.point(place, [workers, 0, grain, 0, putArguments(arena, description, given), returned, labels]);
        const status = arena.module.run(place);
        try {
            if (status !== 0) throw failure(status, arena.text(arena.pointer(place + 28)).trimEnd());
            return Object.fromEntries(outputs.map((output, i) => {
                const table = arena.table(output, returned + RETURNED * i);
                const first = table.data[0];
                if (output.rank === 0) return [output.name, output.type === "bool" ? first === 1 : first];
                if (output.numberings.some(Boolean))
                    table.labels = output.numberings.map((numbering) => numbering === null ? null :
                        arena.labels(labels + LABELS * inputs.findIndex((input) => input.numbering === numbering)));
                return [output.name, table];
            }));
        } finally {
            arena.module.finish(place);
        }
    }

    // What the C library asks of a system: the time, randomness and no environment.
    /** @param {() => Arena} arena */
    function system(arena) {
        const NOT_IMPLEMENTED = 52;
        /** @type {Record<string | symbol, (...words: any[]) => number>} */
        const calls = {
            clock_time_get: (_clock, _precision, place) => {
                arena().view.setBigUint64(place >>> 0, BigInt(Date.now()) * BigInt(1e6), true);
                return 0;
            },
            random_get: (place, bytes) => {
                crypto.getRandomValues(new Uint8Array(arena().view.buffer, place >>> 0, bytes));
                return 0;
            },
            environ_sizes_get: (count, bytes) => {
                for (const place of [count, bytes]) arena().point(place >>> 0, [0]);
                return 0;
            },
        };
        return new Proxy(calls, { get: (_, name) => calls[name] || (() => NOT_IMPLEMENTED) });
    }

    /** @param {BufferSource} bytes */
    async function load(bytes) {
        const imports = { wasi_snapshot_preview1: system(() => new Arena(module)) };
        /** @type {Exports} */
        const module = /** @type {any} */ ((await WebAssembly.instantiate(bytes, imports)).instance.exports);
        module._initialize();
        /** @type {Description} */
        const description = JSON.parse(new Arena(module).text(module.describe()));
        return {
            description,
            /** @param {Record<string, Given>} inputs @param {Options} options */
            run(inputs = {}, options = {}) {
                const arena = new Arena(module);
                try {
                    return call(arena, description, inputs, options);
                } finally {
                    arena.blocks.forEach((block) => module.release(block));
                }
            },
        };
    }

    return { load };
})();

// @ts-ignore: only Node has `module`.
if (typeof module === "object") module.exports = floatyboat;
