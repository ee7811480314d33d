import { resolve } from "node:path";
import { parentPort, workerData } from "node:worker_threads";
import { collect } from "./collect.ts";
import { startExitDeadline } from "./exit-deadline.ts";
import { exportsOfModule } from "./exports.ts";
import { diagnosticOf, importModule, wrongProgramOf } from "./modules.ts";
import type { ProgramResult } from "./run.ts";

const file = String(workerData);
const send = (result: ProgramResult): void => parentPort?.postMessage(result);
const fail = (error: unknown): void => send({ failure: wrongProgramOf(error, file) ?? diagnosticOf(error, file) });

process.on("uncaughtException", fail).on("unhandledRejection", fail);
let namespace: unknown;
collect(async () => {
  namespace = await importModule(resolve(file));
}).then(
  // Work that the program did not await may still declare more, and --prune would delete whatever was missed.
  (described) => {
    process.once("beforeExit", (code) =>
      code
        ? fail(`it set the exit code ${code}, so some resources may be missing.`)
        : send({ described, exported: exportsOfModule(namespace) }),
    );
    startExitDeadline(fail);
  },
  fail,
);
