import { randomBytes } from "node:crypto";

/** The only source of randomness, so that tests can seed it. */
export interface Random {
  /** At least 0 and less than 1. */
  fraction(): number;
  /** Sixteen hexadecimal digits that nobody else will draw. */
  id(): string;
}

export const systemRandom: Random = {
  fraction: () => Math.random(),
  id: () => randomBytes(8).toString("hex"),
};
