export type BrokenPromise =
  "quiet" | "neighbourly" | "accountable" | "polite" | "honest" | "consent" | "secrecy" | "converges";

export class Violation extends Error {
  readonly promise: BrokenPromise;

  constructor(promise: BrokenPromise, what: string) {
    super(`${promise}: ${what}`);
    this.promise = promise;
  }
}
