import { describe, expect, it } from "vitest";
import { RateLimiter } from "../../src/engine/pacing/rate-limiter.ts";
import { SECOND, VirtualClock } from "../../src/model/clock.ts";

/** Ten callers make the calls against a token bucket, which is taken away after `lasts` seconds. */
async function against(perSecond: number, calls: number, lasts = Number.POSITIVE_INFINITY) {
  const clock = new VirtualClock(0);
  const limiter = new RateLimiter(clock, { name: "calls" });
  const { signal } = new AbortController();
  let [tokens, refilledAt, left, throttled] = [perSecond, 0, calls, 0];
  const isAdmitted = (): boolean => {
    tokens = Math.min(perSecond, tokens + ((clock.now() - refilledAt) / SECOND) * perSecond);
    refilledAt = clock.now();
    if (tokens < 1) return clock.now() > lasts * SECOND;
    tokens--;
    return true;
  };
  const call = async (): Promise<void> => {
    const permit = await limiter.wait(false, signal);
    const admitted = isAdmitted();
    await clock.sleep(20);
    permit?.release(admitted ? "answered" : "throttled");
    if (admitted) return;
    throttled++;
    await clock.sleep(SECOND);
    return call();
  };
  await Promise.all(
    Array.from({ length: 10 }, async () => {
      while (left-- > 0) await call();
    }),
  );
  return { seconds: clock.now() / SECOND, throttled };
}

describe("a rate limiter with no published rate", () => {
  it.each([3, 8, 40])("finds a limit of %i a second, and has under 6% of 1,000 calls throttled", async (perSecond) => {
    const { seconds, throttled } = await against(perSecond, 1000);
    expect(seconds).toBeLessThan((1.1 * 1000) / perSecond);
    expect(throttled).toBeLessThan(60);
  });

  it("is back at full speed soon after a limit is lifted", async () => {
    expect((await against(8, 2000, 20)).seconds).toBeLessThan(20 + 20);
  });
});
