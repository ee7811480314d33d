import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import type { Relay } from "../relay.ts";
import type { Session } from "../session.ts";

const PROGRAM = fileURLToPath(new URL("../../../dist/evenkeel.js", import.meta.url));
/** An index has been recorded to take 17 minutes, even on an empty table. */
const TIMEOUT = "40m";

/** The part of the command's JSON output that is judged. */
export interface Outcome {
  readonly address: string;
  readonly outcome: string;
  readonly problems?: readonly { readonly cause: string }[];
}

/** The built command, in a folder of its own, with the relay as its only endpoint and no credentials. */
export class Evenkeel {
  readonly #session: Session;
  readonly #folder: string;
  readonly #environment: NodeJS.ProcessEnv;

  constructor(session: Session, relay: Relay, folder: string) {
    this.#session = session;
    this.#folder = folder;
    // Nothing is inherited, so it finds no profile, and its schema cache starts empty.
    this.#environment = {
      HOME: folder,
      AWS_ENDPOINT_URL: relay.url,
      AWS_REGION: session.home.region,
      AWS_ACCESS_KEY_ID: relay.accessKeyId,
      AWS_SECRET_ACCESS_KEY: "unused",
      AWS_EC2_METADATA_DISABLED: "true",
    };
  }

  async apply(manifests: readonly object[]): Promise<readonly Outcome[]> {
    const documents = manifests.map((manifest) => JSON.stringify(manifest, undefined, 2));
    await writeFile(join(this.#folder, "manifests.yaml"), documents.join("\n---\n"));
    return this.#run("apply", "-f", "manifests.yaml");
  }

  destroy(): Promise<readonly Outcome[]> {
    return this.#run("destroy");
  }

  async #run(...words: string[]): Promise<readonly Outcome[]> {
    const { stop, speed, clock } = this.#session;
    stop.throwIfAborted();
    // Its rate limits are AWS's, which a faster sandbox multiplies.
    const rates = speed === 1 ? [] : ["--rate-limit", `dynamodb=${speed}/s`];
    const child = spawn(process.execPath, [PROGRAM, ...words, "--yes", "--json", "--timeout", TIMEOUT, ...rates], {
      cwd: this.#folder,
      env: this.#environment,
      stdio: ["ignore", "pipe", "pipe"],
    });
    // Its state is thrown away, so there is nothing for it to finish.
    const kill = (): void => void child.kill("SIGKILL");
    stop.addEventListener("abort", kill);
    const ended = Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
    const [stdout, stderr] = await clock.inRealTime(ended).finally(() => stop.removeEventListener("abort", kill));
    stop.throwIfAborted();
    const { resources }: { resources?: Outcome[] } = stdout.startsWith("{") ? JSON.parse(stdout) : {};
    if (resources) return resources;
    throw new Error(`evenkeel ${words[0]} failed as a whole: ${stderr.trim()}`);
  }
}
