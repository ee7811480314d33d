import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { apply, destroy, dynamodb, EvenkeelError, plan, watch } from "evenkeel";
import { startSandbox } from "evenkeel/testing";
import { describe, expect, it, type TestContext } from "vitest";
import { CliFolder, eventually, example, table } from "../support/cli.ts";

const keysOf = (hashKey: string) => ({
  region: "eu-west-1",
  hashKey,
  attribute: [{ name: hashKey, type: "S" }],
  billingMode: "PAY_PER_REQUEST",
});
const declaring = (name: string, hashKey = "id") => ({ program: () => new dynamodb.Table(name, keysOf(hashKey)) });

async function bed(test: TestContext, speed?: number) {
  const sandbox = await startSandbox({ speed });
  test.onTestFinished(() => sandbox.close());
  const stack = { endpointUrl: sandbox.url, state: join(new CliFolder(test).folder, "state.db") };
  return { sandbox, stack, writes: () => sandbox.calls.filter(({ write }) => write).map(({ action }) => action) };
}

describe.concurrent("the library", () => {
  it("plans, applies and destroys a program beside manifests, and tells of each write", async (test) => {
    const { sandbox, stack, writes } = await bed(test);
    const events = [];
    const options = {
      ...stack,
      ...declaring("orders"),
      manifests: [table("carts")],
      onEvent: (event) => events.push(event),
    };
    expect([(await plan(options)).resources.map(({ action }) => action), writes()]).toEqual([["create", "create"], []]);
    expect(await apply(options)).toMatchObject({ settled: true, writes: 2 });
    expect(events).toContainEqual(
      expect.objectContaining({ type: "write", address: "dynamodb.Table/orders", call: "CreateTable" }),
    );
    await destroy({ ...stack, addresses: ["orders"] });
    expect(sandbox.list()).toEqual([expect.stringContaining("table/carts")]);
  });

  it("loses data only with the digest that a plan gave", async (test) => {
    const { stack, writes } = await bed(test);
    await apply({ ...stack, ...declaring("orders") });
    const changed = { ...stack, ...declaring("orders", "key") };
    expect([(await apply(changed)).settled, writes()]).toEqual([false, ["CreateTable"]]);
    const [{ address, approvalDigest }] = (await plan(changed)).resources;
    await apply({ ...changed, approvals: { [address]: approvalDigest } });
    expect(writes()).toEqual(["CreateTable", "DeleteTable", "CreateTable"]);
  });

  it("keeps apart programs that run at once", async (test) => {
    const { stack } = await bed(test);
    const slowly = (name: string) => async () => {
      for (const part of [1, 2]) await new Promise(setImmediate).then(declaring(`${name}-${part}`).program);
    };
    const plans = await Promise.all(["left", "right"].map((name) => plan({ ...stack, program: slowly(name) })));
    expect(plans.map(({ resources }) => resources.map(({ address }) => address.split("/")[1]))).toEqual([
      ["left-1", "left-2"],
      ["right-1", "right-2"],
    ]);
  });

  it.for(["its signal", "a listener that throws"])(
    "is stopped by %s, and the next run goes on from there",
    async (how, test) => {
      const { stack, writes } = await bed(test, 5);
      const stop = new AbortController();
      const onEvent = ({ type }) => {
        if (type === "write" && how !== "its signal") throw new Error("enough");
        if (type === "write") stop.abort();
      };
      const ended = await apply({ ...stack, ...declaring("orders"), signal: stop.signal, onEvent }).catch(
        (error) => error,
      );
      expect(ended).toMatchObject(
        how === "its signal" ? { settled: false, stopped: "aborted" } : { message: "enough" },
      );
      expect([(await apply({ ...stack, ...declaring("orders") })).settled, writes()]).toEqual([true, ["CreateTable"]]);
    },
  );

  it("watches until it is aborted, and keeps a second writer out meanwhile", async (test) => {
    const { sandbox, stack, writes } = await bed(test);
    const [stop, options] = [new AbortController(), { ...stack, ...declaring("orders") }];
    const watching = watch({ ...options, poll: "1s", signal: stop.signal });
    await eventually(() =>
      expect(sandbox.calls.filter(({ action }) => action === "DescribeTable").length).toBeGreaterThan(3),
    );
    await expect(apply(options)).rejects.toThrow("Another evenkeel");
    stop.abort();
    await watching;
    expect([(await apply(options)).settled, writes()]).toEqual([true, ["CreateTable"]]);
  });

  it("refuses bad input and misspelt options, before any call", async (test) => {
    const { sandbox, stack } = await bed(test);
    const error = await apply({ ...stack, ...declaring("orders", "") }).catch((thrown) => thrown);
    expect([error instanceof EvenkeelError, error.diagnostics[0].file]).toEqual([
      true,
      expect.stringContaining("library.test.ts"),
    ]);
    await expect(apply({ ...stack, ...declaring("orders"), sandbx: true })).rejects.toThrow('Did you mean "sandbox"?');
    await expect(plan()).rejects.toThrow(EvenkeelError);
    await expect(plan({ ...stack, signal: new AbortController() })).rejects.toThrow("options.signal");
    await expect(destroy(stack)).rejects.toThrow("needs addresses");
    expect(sandbox.calls).toEqual([]);
  });

  it("refuses an option that the call would pass over", async (test) => {
    const { sandbox, stack } = await bed(test);
    const options = { ...stack, ...declaring("orders") };
    await expect(apply({ ...options, addresses: ["carts"] })).rejects.toThrow("only destroy takes it");
    await expect(watch({ ...options, allowDestroy: ["*"] })).rejects.toThrow("no standing consent");
    await expect(plan({ ...options, sandbox: true })).rejects.toThrow("Leave out one of the two");
    await expect(plan({ ...options, sandbox: true, endpointUrl: "" })).rejects.toThrow("empty");
    expect(sandbox.calls).toEqual([]);
  });

  it("stops when its program declares something late, and does not go on to prune it", async (test) => {
    const { stack, writes } = await bed(test);
    const [orders, carts] = [declaring("orders").program, declaring("carts").program];
    await apply({ ...stack, program: () => [orders(), carts()] });
    const program = () => [orders(), setImmediate(carts)];
    await expect(apply({ ...stack, program, prune: true, allowDestroy: ["*"] })).rejects.toThrow(
      /library.test.ts:\d+: error: this was declared after/,
    );
    expect(writes()).not.toContain("DeleteTable");
  });

  it("rejects a misused output as invalid input, at the program's line", async (test) => {
    const { stack } = await bed(test);
    const program = () => declaring("orders").program().arn.toUpperCase();
    const error = await plan({ ...stack, program }).catch((thrown) => thrown);
    expect([error instanceof EvenkeelError, error.diagnostics]).toMatchObject([
      true,
      [{ file: expect.stringContaining("library.test.ts"), message: expect.stringContaining("toUpperCase") }],
    ]);
  });

  it("prints nothing, and leaves nothing that keeps the process alive", async (test) => {
    const { folder, environment } = new CliFolder(test);
    const script = `const { apply } = await import(${JSON.stringify(new URL("../../dist/index.js", import.meta.url))});
      const { writes } = await apply({ sandbox: true, files: [${JSON.stringify(example("lease-table/infra.ts"))}] });
      console.log(writes, process.listenerCount("SIGINT"));`;
    const env = { ...environment, AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: undefined };
    expect(
      await promisify(execFile)(process.execPath, ["--input-type=module", "-e", script], { cwd: folder, env }),
    ).toEqual({ stdout: "5 0\n", stderr: "" });
  });
});
