<?xml version="1.0"?>
<openbox_menu>
  <menu id="root-menu">
    <item label="Terminal"><action name="Execute" command="foot"/></item>
    <item label="Chromium"><action name="Execute" command="chromium"/></item>
  </menu>
  <menu id="client-menu">
    <item label="Minimize"><action name="Iconify"/></item>
    <item label="Maximize"><action name="ToggleMaximize"/></item>
    <item label="Close"><action name="Close"/></item>
  </menu>
</openbox_menu>
