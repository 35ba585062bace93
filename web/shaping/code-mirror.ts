// Everything that needs CodeMirror is in this module, which is loaded when an editor is first shown.
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { javascript } from "@codemirror/lang-javascript";
import { bracketMatching, HighlightStyle, indentOnInput, syntaxHighlighting } from "@codemirror/language";
import { lintGutter, setDiagnostics } from "@codemirror/lint";
import { EditorView, highlightActiveLineGutter, keymap, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";

export interface CodeProblem {
  line: number;
  message: string;
}

export interface Editor {
  showProblem(problem: CodeProblem | undefined): void;
  destroy(): void;
}

/** The colours are the dashboard's own variables, so they follow its theme. */
const highlighting = HighlightStyle.define([
  { tag: tags.keyword, color: "var(--info)" },
  { tag: [tags.string, tags.regexp], color: "var(--good)" },
  { tag: [tags.number, tags.bool, tags.null], color: "var(--warn)" },
  { tag: tags.comment, color: "var(--muted)", fontStyle: "italic" },
]);

const theme = EditorView.theme({
  "&": { height: "100%", background: "var(--sunken)", fontSize: "12.5px" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { fontFamily: "var(--mantine-font-family-monospace)", lineHeight: "1.6" },
  ".cm-content": { caretColor: "var(--text)", padding: "8px 0" },
  ".cm-gutters": { background: "var(--sunken)", color: "var(--muted)", border: "none" },
  ".cm-activeLineGutter": { background: "transparent", color: "var(--text)" },
  ".cm-tooltip": { background: "var(--surface)", border: "1px solid var(--line)" },
  // The library draws these with data: URLs, which the Content-Security-Policy refuses.
  ".cm-lintRange-error": { backgroundImage: "none", textDecoration: "underline wavy var(--bad)" },
  ".cm-lint-marker-error": { content: "normal", borderRadius: "50%", background: "var(--bad)", scale: "0.6" },
});

/** Left to itself, Chromium gives text that replaces coloured text an inline style, which the policy refuses too. */
const typingOverSelection = EditorView.domEventHandlers({
  beforeinput({ inputType, data }, view): boolean {
    if (inputType !== "insertText" || data === null || view.state.selection.main.empty) return false;
    view.dispatch(view.state.replaceSelection(data), { userEvent: "input.type", scrollIntoView: true });
    return true;
  },
});

/** Tab is not bound, so it moves on to the next field, as it does elsewhere in the form. */
export function createEditor(
  parent: HTMLElement,
  label: string,
  code: string,
  onChange: (code: string) => void,
): Editor {
  const view = new EditorView({
    parent,
    doc: code,
    extensions: [
      EditorView.cspNonce.of(document.querySelector<HTMLMetaElement>("meta[property=csp-nonce]")?.nonce ?? ""),
      EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" }),
      EditorView.updateListener.of(({ docChanged, state }) => docChanged && onChange(state.doc.toString())),
      EditorView.lineWrapping,
      typingOverSelection,
      keymap.of([...defaultKeymap, ...historyKeymap]),
      [history(), lineNumbers(), lintGutter(), highlightActiveLineGutter()],
      [javascript(), indentOnInput(), bracketMatching(), syntaxHighlighting(highlighting), theme],
    ],
  });
  return {
    showProblem(problem): void {
      const { doc } = view.state;
      const marked = (problem && problem.line <= doc.lines ? [problem] : []).map(({ line, message }) => {
        const { from, to } = doc.line(line);
        return { from, to, message, severity: "error" as const };
      });
      view.dispatch(setDiagnostics(view.state, marked));
    },
    destroy: () => view.destroy(),
  };
}
