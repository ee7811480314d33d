interface Pattern {
  test(text: string): boolean;
}

/** Java syntax that JavaScript accepts, but with another meaning. */
const JAVA_ONLY = /\\[AZzhQ]|\[:\w+:\]|&&/;
/** Means something else without the `u` flag. */
const NEEDS_UNICODE = /\\[pP]|\\x\{/;

const compiled = new Map<string, Pattern>();

/** Schemas hold Java patterns. One that JavaScript cannot read lets everything pass, and AWS judges the value. */
export function compilePattern(source: string): Pattern {
  const pattern = compiled.get(source) ?? translate(source) ?? anything(source);
  compiled.set(source, pattern);
  return pattern;
}

export function tryRegExp(source: string, flags = ""): RegExp | undefined {
  try {
    return new RegExp(source, flags);
  } catch {
    return undefined;
  }
}

function translate(source: string): RegExp | undefined {
  if (JAVA_ONLY.test(source)) return undefined;
  return tryRegExp(source, "u") ?? (NEEDS_UNICODE.test(source) ? undefined : tryRegExp(source));
}

/** Ajv tells patterns apart by their text. */
function anything(source: string): Pattern & { toString(): string } {
  return { test: () => true, toString: () => source };
}
