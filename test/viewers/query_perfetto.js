/* Usage: node query_perfetto.js ENGINE_FOLDER TRACE SQL...
 *
 * Loads TRACE into the trace processor that Perfetto's web page uses, and prints each text cell of
 * each query's result on a line. The engine expects to run in a web worker, so this plays one. */
"use strict";

const fs = require("fs");
const path = require("path");
const vm = require("vm");

const METHODS = { append: 1, finish: 2, query: 3 };
const PIECE_BYTES = 1 << 24; // the engine ignores a request of more than 64 MiB

function varint(value) {
  return value < 128 ? [value] : [(value & 127) | 128, ...varint(value >>> 7)];
}

function numberField(field, value) {
  return Buffer.from([...varint(field << 3), ...varint(value)]);
}

function bytesField(field, ...parts) {
  const body = Buffer.concat(parts);
  return Buffer.concat([Buffer.from([...varint((field << 3) | 2), ...varint(body.length)]), body]);
}

/* The contents of the fields at a path of field numbers, in a message of varints and bytes. */
function fieldsAt(message, [wanted, ...rest]) {
  let offset = 0;
  const readVarint = () => {
    const byte = message[offset++];
    return byte < 128 ? byte : (byte & 127) + 128 * readVarint();
  };
  const found = [];
  while (offset < message.length) {
    const tag = readVarint();
    const value = readVarint();
    if ((tag & 7) === 2) {
      if (tag >> 3 === wanted) {
        found.push(message.subarray(offset, offset + value));
      }
      offset += value;
    }
  }
  return rest.length > 0 ? found.flatMap((field) => fieldsAt(field, rest)) : found;
}

async function startEngine(folder, port) {
  class XMLHttpRequest {
    open() {}
    send() {
      this.status = 200;
      this.response = fs.readFileSync(path.join(folder, "trace_processor.wasm"));
      this.onload?.();
    }
  }
  const worker = { XMLHttpRequest, TextDecoder, TextEncoder, Uint8Array, performance, setTimeout,
    crypto: require("crypto").webcrypto, importScripts() {}, location: { href: "" },
    console: { log: console.error, warn: console.error, error: console.error } };
  worker.self = worker;
  const bundle = fs.readFileSync(path.join(folder, "engine_bundle.js"), "utf8");
  // The bundle keeps to itself the promise that says when it is ready.
  vm.runInNewContext(bundle.replace("const wasmBridge =", "$& self.bridge ="), worker);
  await worker.bridge.whenInitialized;
  worker.onmessage({ data: port });
}

async function main(folder, trace, ...queries) {
  let replies = [];
  const port = { postMessage: (data) => replies.push(Buffer.from(data)) };
  await startEngine(folder, port);

  let sequence = 0;
  const request = (method, errorPath, ...argument) => {
    replies = [];
    const data = bytesField(1, numberField(1, sequence++), numberField(2, method), ...argument);
    port.onmessage({ data });
    const reply = Buffer.concat(replies);
    const error = fieldsAt(reply, errorPath).join("");
    if (error) {
      throw new Error(error);
    }
    return reply;
  };
  for await (const piece of fs.createReadStream(trace, { highWaterMark: PIECE_BYTES })) {
    request(METHODS.append, [1, 201, 2], bytesField(101, piece));
  }
  request(METHODS.finish, [1, 201, 2]);
  for (const sql of queries) {
    const query = bytesField(103, bytesField(1, Buffer.from(sql)));
    const reply = request(METHODS.query, [1, 203, 2], query);
    process.stdout.write(fieldsAt(reply, [1, 203, 3, 5]).join("").replaceAll("\0", "\n"));
  }
}

main(...process.argv.slice(2));
