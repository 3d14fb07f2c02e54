import { X } from "lucide-react";
import { Dialog as Radix } from "radix-ui";
import { type ReactElement, type ReactNode, useRef, useState } from "react";
import { Button, IconButton } from "./button.tsx";

export type DialogProps = {
  title: ReactNode;
  description?: ReactNode;
  size?: "small" | "medium" | "large";
  /** An alertdialog has no close button, ignores clicks outside, and starts on its footer's first button. */
  role?: "dialog" | "alertdialog";
  /** Beside the title. */
  actions?: ReactNode;
  footer?: ReactNode;
  /** The body has no padding, for tabs and tables that reach the edges. */
  flush?: boolean;
  /** Makes the dialog a form, submitted by Enter or by a `type="submit"` button. */
  onSubmit?(): void;
  onClose(): void;
  children: ReactNode;
};

/** A modal dialog, open for as long as it is mounted. Focus returns to where it was. */
export function Dialog(props: DialogProps): ReactElement {
  const { title, description, size, role = "dialog", actions, footer, flush, onSubmit, onClose } = props;
  const content = useRef<HTMLDivElement>(null);
  const [opener] = useState(() => document.activeElement as HTMLElement | null);
  const alert = role === "alertdialog";

  const parts = (
    <>
      <div className="dialog-header">
        <div className="grow">
          <Radix.Title>{title}</Radix.Title>
          {description && <Radix.Description className="muted">{description}</Radix.Description>}
        </div>
        {actions}
        {!alert && <IconButton icon={X} label="Close" hint={undefined} onClick={onClose} />}
      </div>
      <div className="dialog-body" data-flush={flush}>
        {props.children}
      </div>
      {footer && <div className="dialog-footer">{footer}</div>}
    </>
  );

  return (
    <Radix.Root open onOpenChange={onClose}>
      <Radix.Portal>
        <Radix.Overlay className="overlay">
          <Radix.Content
            ref={content}
            className="dialog"
            role={role}
            data-size={size}
            {...(description ? {} : { "aria-describedby": undefined })}
            onInteractOutside={(event) => (alert || onSubmit) && event.preventDefault()}
            onOpenAutoFocus={(event) => {
              event.preventDefault();
              const first = alert ? ".dialog-footer button" : ".dialog-body :is(input, textarea, select)";
              (content.current?.querySelector<HTMLElement>(first) ?? content.current)?.focus();
            }}
            onCloseAutoFocus={(event) => {
              event.preventDefault();
              opener?.focus();
            }}
          >
            {onSubmit ? (
              <form
                onSubmit={(event) => {
                  event.preventDefault();
                  onSubmit();
                }}
              >
                {parts}
              </form>
            ) : (
              parts
            )}
          </Radix.Content>
        </Radix.Overlay>
      </Radix.Portal>
    </Radix.Root>
  );
}

type ConfirmProps = Pick<DialogProps, "title" | "description" | "size" | "onClose" | "children"> & {
  confirmLabel: string;
  danger?: boolean;
  busy?: boolean;
  disabledReason?: string | null;
  onConfirm(): void;
};

function Buttons(props: Omit<ConfirmProps, "title" | "children" | "onConfirm"> & { onConfirm?(): void }) {
  return (
    <>
      <Button
        disabledReason={props.onConfirm && props.busy ? "It has already been confirmed." : null}
        onClick={props.onClose}
      >
        Cancel
      </Button>
      <Button
        type={props.onConfirm ? "button" : "submit"}
        variant={props.danger ? "danger" : "primary"}
        busy={props.busy}
        disabledReason={props.disabledReason}
        onClick={props.onConfirm}
      >
        {props.confirmLabel}
      </Button>
    </>
  );
}

/** Asks before something changes. It starts on Cancel, which is not offered once it is too late. */
export function ConfirmDialog(props: ConfirmProps): ReactElement {
  return (
    <Dialog
      {...props}
      onClose={() => props.busy || props.onClose()}
      role="alertdialog"
      footer={<Buttons {...props} />}
    />
  );
}

/** A form with Cancel and a submit button. */
export function FormDialog({ onConfirm, ...props }: ConfirmProps): ReactElement {
  return <Dialog {...props} onSubmit={onConfirm} footer={<Buttons {...props} />} />;
}
