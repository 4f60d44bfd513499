// Reads the controls, runs brackets.fb, and draws what it gives. Nothing here adds the reader's numbers, and what the
// reader types reaches the page only as text.
/* global floatyboat, BRACKETS_WASM */
"use strict";

/** @typedef {{ pairs: number[][], values: number[], losses: number[] }} Brackets */

const MOST_NUMBERS = 32, WAYS = ["serial", "chunked", "tree"], COLOURS = 4;
const ROW = 22, WIDTH = 330, LETTER = 7.3; // pixels

/** @param {string} id @returns {any} */
const part = (id) => document.getElementById(id);

/** @param {string} tag @param {Record<string, string | number>} attributes @param {(Node | string)[]} children */
function make(tag, attributes, ...children) {
    const isDrawn = ["svg", "g", "path", "circle", "text"].includes(tag);
    const node = isDrawn ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, String(value));
    node.append(...children);
    return node;
}

// The shortest text that reads back to the same bits.
/** @param {number} value */
function spell(value) {
    if (!Number.isFinite(value)) return Number.isNaN(value) ? "nan" : value > 0 ? "inf" : "-inf";
    if (value === 0) return Object.is(value, -0) ? "-0" : "0";
    const plain = String(value), scientific = value.toExponential().replace("e+", "e");
    return scientific.length + 3 < plain.length ? scientific : plain.replace("e+", "e");
}

/** @param {string} text */
function readNumbers(text) {
    const words = text.replace(/\u2212/g, "-").split(/[\s,;[\]]+/).filter(Boolean);
    if (words.length === 0) throw new Error("Type some numbers, with commas or spaces between them.");
    if (words.length > MOST_NUMBERS)
        throw new Error(`There are ${words.length} numbers, and ${MOST_NUMBERS} can be drawn.`);
    return words.map((word, i) => {
        const shown = `Number ${i + 1}, “${word.slice(0, 40)}”,`;
        if (!/^[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i.test(word)) throw new Error(`${shown} is not a decimal number.`);
        if (!Number.isFinite(Number(word))) throw new Error(`${shown} is too large for a 64-bit float.`);
        return Number(word);
    });
}

/** @param {Record<string, any>} results @param {number} way @returns {Brackets} */
function bracketsOf(results, way) {
    /** @param {{ data: Float64Array, shape: number[] }} table */
    const row = ({ data }) => Array.from(data.subarray(way * data.length / 3, (way + 1) * data.length / 3), Number);
    const nodes = row(results.pairs), losses = row(results.losses);
    return { pairs: losses.map((_, k) => nodes.slice(2 * k, 2 * k + 2)), values: row(results.values), losses };
}

/** @param {Brackets} brackets @returns {number[]} the additions that lose something */
const lossy = ({ losses }) => losses.flatMap((loss, k) => loss !== 0 && !Number.isNaN(loss) ? [k] : []);

/**
 * The numbers are rows, in the order of the brackets, which grow to the right.
 * @param {Brackets} brackets @param {number[] | null} workers of each number
 */
function draw(brackets, workers) {
    const { pairs, values } = brackets, count = pairs.length + 1, marked = lossy(brackets);
    const labels = values.slice(0, count).map((value, i) => `#${i + 1}`.padEnd(4, "\u00a0") + spell(value));
    const margin = LETTER * Math.max(...labels.map((label) => label.length)) + 6;
    const depths = labels.map(() => 0);
    for (const [a, b] of pairs) depths.push(1 + Math.max(depths[a], depths[b]));
    const step = Math.max(4, Math.min(ROW, (WIDTH - margin) / Math.max(...depths, 1)));
    /** @type {Element[]} */
    const shapes = [], /** @type {Element[]} */ marks = [];
    let rows = 0;

    /** @param {number} node @returns {{ x: number, y: number, colour: string }} */
    function place(node) {
        if (node < count) {
            const y = ROW * (rows++ + 0.5), colour = workers ? `worker-${workers[node] % COLOURS}` : "";
            shapes.push(make("text", { x: 0, y, class: colour }, labels[node]));
            return { x: margin, y, colour };
        }
        const [a, b] = pairs[node - count].map(place), number = marked.indexOf(node - count) + 1;
        const x = Math.max(a.x, b.x) + step, y = (a.y + b.y) / 2, colour = a.colour === b.colour ? a.colour : "joined";
        shapes.push(make("path", { d: `M${a.x} ${a.y}H${x}V${b.y}H${b.x}`, class: colour }));
        const dot = make("circle", { cx: x, cy: y, r: number ? 8 : 3 });
        const text = number ? [make("text", { x, y }, String(number))] : [];
        marks.push(make("g", { class: number ? "loss" : colour }, dot, ...text));
        return { x, y, colour };
    }

    const root = place(values.length - 1);
    const label = `The brackets, with ${marked.length} of ${pairs.length} additions losing something`;
    const size = { width: root.x + ROW / 2, height: ROW * count };
    return make("svg", { ...size, role: "img", "aria-label": label }, ...shapes, ...marks);
}

/** @param {Brackets} brackets */
function listLosses(brackets) {
    const { pairs, values, losses } = brackets;
    return make("ol", {}, ...lossy(brackets).map((k) => {
        const [a, b] = pairs[k].map((node) => spell(values[node])), sum = values[pairs.length + 1 + k];
        const change = `${losses[k] > 0 ? "loses" : "gains"} ${spell(Math.abs(losses[k]))}`;
        const what = Number.isFinite(sum) ? change : "overflows";
        return make("li", {}, `${a} + ${b} = ${spell(sum)} `, make("span", { class: "lost" }, what));
    }));
}

/** @param {Record<string, any>} results */
function show(results) {
    part("truth").textContent = spell(results.truth);
    WAYS.forEach((name, way) => {
        const brackets = bracketsOf(results, way), total = results.totals.data[way];
        const verdict = total === results.truth ? "That is the true sum, rounded."
                                                : `That is off by ${spell(results.errors.data[way])}.`;
        const panel = make(
            "div", {}, make("p", { class: "total" }, spell(total)),
            make("p", { class: "bits" }, "0x" + results.total_bits.data[way].toString(16).padStart(16, "0")),
            make("p", {}, verdict),
            draw(brackets, name === "chunked" ? Array.from(results.worker.data, Number) : null), listLosses(brackets));
        part(name).replaceChildren(part(name).children[0], part(name).children[1], panel);
    });
}

/** @param {unknown} error */
function complain(error) {
    part("problem").textContent = error instanceof Error ? error.message : String(error);
    part("results").hidden = true;
}

async function start() {
    part("controls").addEventListener("submit", (/** @type {Event} */ event) => event.preventDefault());
    const program = await floatyboat.load(Uint8Array.from(atob(BRACKETS_WASM), (letter) => letter.charCodeAt(0)));
    function update() {
        for (const id of ["workers", "lanes"]) part(`${id}-shown`).value = part(id).value;
        const [workers, lanes] = [part("workers").valueAsNumber, part("lanes").valueAsNumber];
        try {
            show(program.run({ x: readNumbers(part("numbers").value), worker_count: workers, lane_count: lanes }));
            part("problem").textContent = "";
            part("results").hidden = false;
        } catch (error) {
            complain(error);
        }
    }
    part("controls").addEventListener("input", update);
    document.querySelectorAll("button").forEach((button) => button.addEventListener("click", () => {
        part("numbers").value = button.value;
        update();
    }));
    update();
}

start().catch(complain);
