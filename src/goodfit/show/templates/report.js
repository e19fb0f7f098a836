for (const slider of document.querySelectorAll(".slider")) {
  const input = slider.querySelector("input");
  const show = () => {
    for (const part of slider.querySelectorAll("[data-stop]")) {
      part.toggleAttribute("hidden", part.dataset.stop !== input.value);
    }
    const { label } = slider.querySelector(".captions > :not([hidden])").dataset;
    slider.querySelector("output").textContent = label;
    input.setAttribute("aria-valuetext", label);
  };
  input.addEventListener("input", show);
  input.hidden = slider.querySelector(".hint").hidden = false;
  show();
}

for (const block of document.querySelectorAll(".code")) {
  const [button, code] = block.querySelectorAll("button, code");
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(code.textContent);
      button.textContent = "Copied";
    } catch {
      // Plain HTTP and some notebooks withhold the clipboard, but may copy a selection.
      block.querySelector("details")?.setAttribute("open", "");
      getSelection().selectAllChildren(code);
      button.textContent = document.execCommand("copy") ? "Copied" : "Selected";
    }
    setTimeout(() => (button.textContent = "Copy"), 1500);
  });
  button.hidden = false;
}

// Paper cannot be unfolded.
addEventListener("beforeprint", () => {
  for (const folded of document.querySelectorAll("details")) folded.open = true;
});

// In a notebook, the frame grows to fit.
if (window.frameElement) {
  const fit = () => (frameElement.style.height = `${document.documentElement.offsetHeight + 1}px`);
  new ResizeObserver(fit).observe(document.documentElement);
}
