const LONGEST = 320;

/** The first paragraph of AWS's Markdown, without links, and cut at a sentence if it is long. */
export function summaryOf(markdown = ""): string | undefined {
  const paragraphs = markdown.split(/\n\s*\n/).filter((paragraph) => paragraph.trim() !== "");
  // Many begin with a quoted note, which does not say what the thing is.
  const text = (paragraphs.find((paragraph) => !paragraph.startsWith(">")) ?? paragraphs[0] ?? "")
    .replace(/\[([^\]]*)\]\([^)]*\)/g, "$1")
    .replace(/^> ?/gm, "")
    .replace(/\s+/g, " ")
    .replace(/ ([.,])(?= |$)/g, "$1")
    .replace(/(?<=\.) For (?:more )?(?:information|details)\b.*?\.(?= |$)/g, "")
    // It would begin a tag.
    .replace(/(?<=^| )@/g, "\\@")
    .trim();
  if (text.length <= LONGEST) return text || undefined;
  const sentenceEnd = text.lastIndexOf(". ", LONGEST);
  return sentenceEnd > 0 ? text.slice(0, sentenceEnd + 1) : `${text.slice(0, LONGEST).replace(/ \S*$/, "")}…`;
}
