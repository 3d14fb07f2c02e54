import { LoaderCircle, type LucideIcon } from "lucide-react";
import type { ComponentProps, ReactElement } from "react";
import { Tooltip } from "./tooltip.tsx";

export type ButtonProps = ComponentProps<"button"> & {
  variant?: "primary" | "danger" | "ghost";
  size?: "small";
  icon?: LucideIcon;
  /** Shows a spinner and ignores clicks. */
  busy?: boolean;
  /** Disables the button and says why. It stays focusable, so the reason reaches the keyboard too. */
  disabledReason?: string | null;
  hint?: string;
};

export function Button(props: ButtonProps): ReactElement {
  const {
    variant,
    size,
    icon: Icon,
    busy,
    disabledReason,
    hint,
    className,
    onClick,
    children,
    ...rest
  } = props;
  const blocked = Boolean(busy || disabledReason);
  return (
    <Tooltip text={disabledReason ?? hint}>
      <button
        type="button"
        className={`button ${className ?? ""}`}
        data-variant={variant}
        data-size={size}
        aria-disabled={blocked || undefined}
        aria-description={disabledReason ?? undefined}
        onClick={blocked ? (event) => event.preventDefault() : onClick}
        {...rest}
      >
        {busy ? <LoaderCircle className="spin" /> : Icon && <Icon />}
        {children}
      </button>
    </Tooltip>
  );
}

export function IconButton({
  label,
  ...rest
}: ButtonProps & { icon: LucideIcon; label: string }): ReactElement {
  return <Button variant="ghost" className="icon-button" aria-label={label} hint={label} {...rest} />;
}

/** A button that reads as a link, for going somewhere in the app. */
export function LinkButton(props: ComponentProps<"button">): ReactElement {
  return <button type="button" className="link" {...props} />;
}
