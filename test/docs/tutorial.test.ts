import { describe, expect, it } from "vitest";
import { Sandbox, type SandboxServer, serveSandbox } from "../../src/sandbox/index.ts";
import { eventually } from "../support/cli.ts";
import { unusedPort } from "../support/ports.ts";
import { follow, run } from "./follow.ts";
import { codeBlocksOf, read } from "./markdown.ts";
import { type Job, Terminal } from "./terminal.ts";

const PORT_ON_PAGE = "4566";

const CREATED = ["CreateTable"];
const CORRECTED = [...CREATED, "TagResource", "UpdateTable", "UpdateTable"];
const ORDERS = { name: "orders", status: "ACTIVE", reads: 5, tags: ["cost-center", "evenkeel.dev/owner"] };
const CUSTOMERS = { name: "customers", status: "ACTIVE", reads: 0, tags: ["evenkeel.dev/owner"] };

/** Every write that the sandbox has received, and the tables that it holds, at the end of each section. */
const EXPECTED = {
  "1. Start the sandbox": { writes: [], tables: [] },
  "2. Plan": { writes: [], tables: [] },
  "3. Apply": { writes: CREATED, tables: [{ ...ORDERS, tags: ["evenkeel.dev/owner"] }] },
  "4. Correct drift": { writes: CORRECTED, tables: [ORDERS] },
  "5. Kill a run": { writes: [...CORRECTED, "CreateTable"], tables: [CUSTOMERS, ORDERS] },
  "6. Destroy": { writes: [...CORRECTED, "CreateTable", "DeleteTable", "DeleteTable"], tables: [] },
};

/** Follows the page's instructions. */
class Reader {
  readonly #terminal = new Terminal();
  #now = Date.now();
  #background: Job | undefined;
  #server: SandboxServer | undefined;
  // AWS's work is done by the next call, except that time stands still while a command runs in the background.
  // So the kill finds its table still being created, however slow the machine is.
  readonly #sandbox = new Sandbox({ clock: { now: () => (this.#now += this.#background ? 0 : 20_000) } });

  follow(section: string): Promise<void> {
    return follow(section, this.#terminal, (command, output) => this.#type(command, output));
  }

  sandboxState(): object {
    const tables = this.#sandbox.tables().map(({ description, tags }) => ({
      name: String(description.TableName),
      status: description.TableStatus,
      reads: description.ProvisionedThroughput?.ReadCapacityUnits,
      tags: Object.keys(tags).sort(),
    }));
    return {
      writes: this.#sandbox.calls.filter(({ write }) => write).map(({ action }) => action),
      tables: tables.sort((a, b) => a.name.localeCompare(b.name)),
    };
  }

  async close(): Promise<void> {
    await this.#terminal.close();
    await this.#server?.close();
  }

  async #type(command: string, output: RegExp): Promise<void> {
    const words = command.split(" ");
    if (words[0] === "export") return this.#terminal.export(words.slice(1));
    if (command === "kill -9 $!") return this.#killBackground();
    if (command.startsWith("evenkeel sandbox ")) return this.#startSandbox(words, output);
    if (words.at(-1) === "&") {
      const job = this.#terminal.start(words.slice(0, -1));
      this.#background = job;
      return eventually(() => expect(job.printed(), command).toMatch(output));
    }
    expect(await run(this.#terminal, command, output), command).toBe(0);
  }

  /** The page's server must start as shown. One whose clock this test controls then takes its port. */
  async #startSandbox(words: readonly string[], output: RegExp): Promise<void> {
    const job = this.#terminal.start(words);
    await eventually(() => expect(job.printed()).toMatch(output));
    job.child.kill("SIGINT");
    expect(await job.ended).toBe(0);
    this.#server = await serveSandbox(this.#sandbox, Number(words[words.indexOf("--port") + 1]));
  }

  async #killBackground(): Promise<void> {
    // A reader takes a moment to type. By the new table's next read, the status that the page shows has been saved.
    const reads = (): number =>
      this.#sandbox.calls.filter(({ input }) => JSON.stringify(input).includes(CUSTOMERS.name)).length;
    const before = reads();
    await eventually(() => expect(reads()).toBeGreaterThan(before));
    this.#background?.child.kill("SIGKILL");
    expect(await this.#background?.ended).toBe("SIGKILL");
    expect(this.#sandbox.tables().map(({ description }) => description.TableStatus)).toContain("CREATING");
    this.#background = undefined;
  }
}

describe("the tutorial", () => {
  it("prints what its page shows, and leaves the sandbox as the page says", async ({ onTestFinished }) => {
    const reader = new Reader();
    onTestFinished(() => reader.close());
    const page = read("docs/tutorial.md").replaceAll(PORT_ON_PAGE, String(await unusedPort()));

    const states: Record<string, object> = {};
    for (const section of page.split(/^## /m).filter((text) => codeBlocksOf(text).length > 0)) {
      await reader.follow(section);
      states[section.slice(0, section.indexOf("\n"))] = reader.sandboxState();
    }
    expect(states).toEqual(EXPECTED);
  });
});
