// Runs ONNX files in onnxruntime-web's WebAssembly back end.
// Reads JSON: [{ path, type, batches: [{ dims, values }] }]. Numbers travel as text, since JSON
// has neither NaN nor 64-bit integers. Writes each batch's outputs, or a file's error.
import { readFileSync } from "node:fs";
import * as ort from "onnxruntime-web";

ort.env.wasm.numThreads = 1;

async function run({ path, type, batches }) {
  const session = await ort.InferenceSession.create(readFileSync(path));
  const outputs = [];
  for (const { dims, values } of batches) {
    const { label, class_index } = await session.run({
      X: new ort.Tensor(type, values.map(Number), dims),
    });
    outputs.push([label, class_index].map((t) => ({ dims: t.dims, values: Array.from(t.data, String) })));
  }
  await session.release();
  return { outputs };
}

const results = [];
for (const job of JSON.parse(readFileSync(0, "utf8"))) {
  results.push(await run(job).catch((error) => ({ error: String(error) })));
}
console.log(JSON.stringify(results));
