// The model always sees a skill's description, and loads its instructions when that fits the question.

import type { Skill } from "reigner-sdk";

export const skills: Skill[] = [
  {
    name: "house_style",
    description: "Use when an answer reports a figure, to word it in the house style.",
    instructions: `
      Lead with the figure, then give one sentence of context.
      If the documents do not have the figure, say so and do not estimate.
    `,
  },
];
