<?xml version="1.0" encoding="UTF-8"?>
<utility_space>
  <objective index="0" name="holiday" type="objective">
    <issue index="1" name="Place" type="discrete">
      <item index="1" value="coast" evaluation="3"/>
      <item index="2" value="city" evaluation="1"/>
      <item index="3" value="mountains" evaluation="10"/>
      <item index="4" value="lake" evaluation="7"/>
    </issue>
    <issue index="2" name="Lodging" type="discrete">
      <item index="1" value="tent" evaluation="5"/>
      <item index="2" value="hostel" evaluation="3"/>
      <item index="3" value="hotel" evaluation="1"/>
    </issue>
    <issue index="3" name="Travel" type="discrete">
      <item index="1" value="train" evaluation="3"/>
      <item index="2" value="car" evaluation="1"/>
      <item index="3" value="bicycle" evaluation="4"/>
    </issue>
    <issue index="4" name="Nights" type="integer" lowerbound="3" upperbound="11">
      <evaluator ftype="linear" offset="0" slope="0.125"/>
    </issue>
    <weight index="1" value="0.45"/>
    <weight index="2" value="0.1"/>
    <weight index="3" value="0.15"/>
    <weight index="4" value="0.3"/>
  </objective>
  <reservation value="0.3"/>
</utility_space>
