<?xml version="1.0"?>
<labwc_config>
  <theme>
    <cornerRadius>6</cornerRadius>
    <font name="Noto Sans" size="10"/>
  </theme>
  <keyboard>
    <default/>
    <!-- On a busy host, a release that comes late would repeat its key. -->
    <repeatRate>0</repeatRate>
    <keybind key="W-Return"><action name="Execute" command="foot"/></keybind>
  </keyboard>
</labwc_config>
