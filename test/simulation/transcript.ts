import type { Call } from "../../src/sandbox/index.ts";

/** A line of what happened, and how many calls had been made by then. */
export interface StoryLine {
  call: number;
  text: string;
}

const lineOf = ({ at, accessKeyId, region, action, input, error }: Call) =>
  `    ${new Date(at).toISOString().slice(8, 21)} ${accessKeyId} ${region} ${action} ${JSON.stringify(input)}${error ? ` -> ${error.code}: ${error.message}` : ""}`;

/** A story with its calls. Reads are left out unless they failed, or are asked for. */
export function transcriptOf(story: readonly StoryLine[], calls: readonly Call[], withReads: boolean): string[] {
  const isShown = ({ write, error }: Call) => withReads || write || (error && !/NotFound/.test(error.code));
  return story.flatMap(({ call, text }, at) => [
    text,
    ...calls
      .slice(call, story[at + 1]?.call)
      .filter(isShown)
      .map(lineOf),
  ]);
}
