import { Input } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useEffect, useEffectEvent, useRef, useState } from "react";
import { useFieldError } from "../ui/form.tsx";
import { Loaded } from "../ui/states.tsx";
import type { CodeProblem, createEditor, Editor } from "./code-mirror.ts";

interface Props {
  name: string;
  label: string;
  value: string;
  onChange(code: string): void;
  /** Marks a line. */
  problem?: CodeProblem;
}

/** A form field for JavaScript. `value` gives the editor only its first text. */
export function CodeField(props: Props): ReactNode {
  const library = useQuery({
    queryKey: ["code editor"],
    queryFn: async () => ({ create: (await import("./code-mirror.ts")).createEditor }),
    staleTime: "static",
  });
  // The server's refusal is about the code that was submitted, so an edit hides it.
  const error = useFieldError(props.name);
  const [refused, setRefused] = useState({ error, code: props.value });
  if (refused.error !== error) setRefused({ error, code: props.value });
  return (
    <Input.Wrapper error={refused.code === props.value && error}>
      <input type="hidden" name={props.name} value={props.value} data-field />
      <div className="code-editor framed">
        <Loaded query={library}>{({ create }) => <Mounted {...props} create={create} />}</Loaded>
      </div>
    </Input.Wrapper>
  );
}

function Mounted({ create, label, value, onChange, problem }: Props & { create: typeof createEditor }): ReactNode {
  const parent = useRef<HTMLDivElement>(null);
  const [editor, setEditor] = useState<Editor>();
  const changed = useEffectEvent(onChange);
  const start = useEffectEvent(() => create(parent.current as HTMLElement, label, value, (code) => changed(code)));
  useEffect(() => {
    const created = start();
    setEditor(created);
    return () => created.destroy();
  }, []);
  useEffect(() => editor?.showProblem(problem), [editor, problem]);
  return <div ref={parent} />;
}
