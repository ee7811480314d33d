// How often a claim is rendered. The tests are not concurrent, since they count the calls of one method.

import { expect, it, vi } from "vitest";
import { Renderer } from "../../src/compose/render/renderer.ts";
import { claim, composeStack, definition, legacy, publish, table, tagFrom } from "./support/stack.ts";

it("a value that many resources take costs no more renderings than one that a single resource takes", async (test) => {
  const render = vi.spyOn(Renderer.prototype, "render");
  test.onTestFinished(() => render.mockRestore());
  const renderingsFor = async (users: number) => {
    const stack = await composeStack(test);
    const others = Array.from({ length: users }, (_, at) => table(`user${at}`, [tagFrom("status.a")]));
    stack.declare(definition(), legacy([table("source", [publish("arn", "a")]), ...others]), claim());
    render.mockClear();
    await stack.apply();
    expect(stack.names()).toHaveLength(users + 1);
    return render.mock.calls.length;
  };
  expect(await renderingsFor(20)).toBe(await renderingsFor(1));
});
