<?xml version="1.0" encoding="UTF-8"?>
<!-- Who may do what, for one robot started with enclave:=/robot, a server started with
     enclave:=/server, and an operator. docs/remote.md says how to use and extend it. -->
<policy version="0.2.0">
  <enclaves>
    <!-- The only one that may command the base. It calls its own actions for a start-up goal. -->
    <enclave path="/robot/executor">
      <profiles>
        <profile ns="/" node="executor">
          <topics publish="ALLOW">
            <topic>cmd_vel</topic>
            <topic>preview/cmd_vel</topic>
            <topic>plan</topic>
            <topic>status</topic>
            <topic>graph_*/pace</topic>
            <topic>graph_*/sight</topic>
            <topic>graph_*/inference/tick</topic>
            <topic>/inference/tick</topic>
            <topic>/diagnostics</topic>
            <topic>/parameter_events</topic>
            <topic>/rosout</topic>
          </topics>
          <topics subscribe="ALLOW">
            <topic>odom</topic>
            <topic>scan</topic>
            <topic>emergency_stop</topic>
            <topic>joy</topic>
            <topic>cmd_vel_joy</topic>
            <topic>graph_*/views</topic>
            <topic>graph_*/inference/replies</topic>
            <topic>/clock</topic>
          </topics>
          <actions execute="ALLOW" call="ALLOW">
            <action>follow_person</action>
            <action>image_goal_nav</action>
            <action>instruction_nav</action>
          </actions>
          <services request="ALLOW">
            <service>graph_*/inference/tick/prepare</service>
            <service>/inference/tick/prepare</service>
          </services>
          <services reply="ALLOW">
            <service>~/*_parameters</service>
            <service>~/get_parameter_types</service>
            <service>~/get_type_description</service>
            <service>~/set_parameters_atomically</service>
          </services>
        </profile>
      </profiles>
    </enclave>

    <!-- Odometry is for the X4, and the pace for recordings. -->
    <enclave path="/robot/capture">
      <profiles>
        <profile ns="/" node="capture">
          <topics publish="ALLOW">
            <topic>graph_*/views</topic>
            <topic>/diagnostics</topic>
            <topic>/parameter_events</topic>
            <topic>/rosout</topic>
          </topics>
          <topics subscribe="ALLOW">
            <topic>panorama</topic>
            <topic>panorama/compressed</topic>
            <topic>dual_fisheye/image</topic>
            <topic>dual_fisheye/image/compressed</topic>
            <topic>odom</topic>
            <topic>graph_*/pace</topic>
            <topic>/clock</topic>
          </topics>
          <services reply="ALLOW">
            <service>~/*_parameters</service>
            <service>~/get_parameter_types</service>
            <service>~/get_type_description</service>
            <service>~/set_parameters_atomically</service>
          </services>
        </profile>
      </profiles>
    </enclave>

    <!-- Draws, and nothing else. -->
    <enclave path="/robot/display">
      <profiles>
        <profile ns="/" node="display">
          <topics publish="ALLOW">
            <topic>markers</topic>
            <topic>overlay</topic>
            <topic>foresight</topic>
            <topic>/diagnostics</topic>
            <topic>/parameter_events</topic>
            <topic>/rosout</topic>
          </topics>
          <topics subscribe="ALLOW">
            <topic>graph_*/sight</topic>
            <topic>/clock</topic>
          </topics>
          <services reply="ALLOW">
            <service>~/*_parameters</service>
            <service>~/get_parameter_types</service>
            <service>~/get_type_description</service>
            <service>~/set_parameters_atomically</service>
          </services>
        </profile>
      </profiles>
    </enclave>

    <!-- With inference:=local. It asks once whether its service is taken. -->
    <enclave path="/robot/inference">
      <profiles>
        <profile ns="/" node="inference">
          <topics publish="ALLOW">
            <topic>graph_*/inference/replies</topic>
            <topic>/diagnostics</topic>
            <topic>/parameter_events</topic>
            <topic>/rosout</topic>
          </topics>
          <topics subscribe="ALLOW">
            <topic>graph_*/inference/tick</topic>
            <topic>/clock</topic>
          </topics>
          <services reply="ALLOW" request="ALLOW">
            <service>graph_*/inference/tick/prepare</service>
          </services>
          <services reply="ALLOW">
            <service>~/*_parameters</service>
            <service>~/get_parameter_types</service>
            <service>~/get_type_description</service>
            <service>~/set_parameters_atomically</service>
          </services>
        </profile>
      </profiles>
    </enclave>

    <!-- It can answer any robot, but cannot command one, send it a goal or hear its sensors. -->
    <enclave path="/server/inference">
      <profiles>
        <profile ns="/" node="inference">
          <topics publish="ALLOW">
            <topic>/*/inference/replies</topic>
            <topic>/diagnostics</topic>
            <topic>/parameter_events</topic>
            <topic>/rosout</topic>
          </topics>
          <topics subscribe="ALLOW">
            <topic>/inference/tick</topic>
            <topic>/clock</topic>
          </topics>
          <services reply="ALLOW" request="ALLOW">
            <service>/inference/tick/prepare</service>
          </services>
          <services reply="ALLOW">
            <service>~/*_parameters</service>
            <service>~/get_parameter_types</service>
            <service>~/get_type_description</service>
            <service>~/set_parameters_atomically</service>
          </services>
        </profile>
      </profiles>
    </enclave>

    <!-- A person, with ros2, RViz or nav-wam record: goals, the emergency stop and live parameters. -->
    <enclave path="/operator">
      <profiles>
        <profile ns="/" node="operator">
          <topics publish="ALLOW">
            <topic>emergency_stop</topic>
            <topic>/parameter_events</topic>
            <topic>/rosout</topic>
          </topics>
          <topics subscribe="ALLOW">
            <topic>status</topic>
            <topic>plan</topic>
            <topic>markers</topic>
            <topic>overlay</topic>
            <topic>foresight</topic>
            <topic>/diagnostics</topic>
            <topic>/parameter_events</topic>
            <topic>graph_*/sight</topic>
            <topic>/tf</topic>
            <topic>/tf_static</topic>
            <topic>/clock</topic>
          </topics>
          <actions call="ALLOW">
            <action>follow_person</action>
            <action>image_goal_nav</action>
            <action>instruction_nav</action>
          </actions>
          <services request="ALLOW">
            <service>executor/*</service>
            <service>capture/*</service>
          </services>
          <services reply="ALLOW">
            <service>_ros2cli_*/*</service>
            <service>recorder/*</service>
            <service>rviz*/*</service>
          </services>
        </profile>
      </profiles>
    </enclave>
  </enclaves>
</policy>
